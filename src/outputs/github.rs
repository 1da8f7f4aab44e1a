//! The commands that keep GitHub Actions from logging an exported secret.

use std::fmt::Write;

use super::choose::Export;
use crate::error::Result;
use crate::json::{Parser, Value};
use crate::secrets::{is_plain_word, is_secret_name};

/// GitHub masks line by line, and a step may take a collection apart. So each line of a secret
/// gets a command, and so does each line of each string and number in it.
pub fn github_masks(chosen: &[Export<'_>]) -> Result<String> {
    let mut commands = String::new();
    for Export { output, .. } in chosen.iter().filter(|chosen| chosen.output.sensitive) {
        let mut parser = Parser::default();
        let document = parser.parse(output.value.as_json().as_bytes())?;
        let whole = output.value.cell().plain();
        let mut texts = vec![&*whole];
        collect_members(document.root(), &output.name, &mut texts);
        let lines = texts.iter().flat_map(|text| text.split(['\n', '\r']));
        for line in lines.filter(|line| !line.trim().is_empty()) {
            _ = writeln!(commands, "::add-mask::{}", line.replace('%', "%25"));
        }
    }
    Ok(commands)
}

/// A plain word such as `app` is left out unless it is named like a secret: its mask would blot
/// every log line and output that has the word. An element goes by the `name` of its list.
fn collect_members<'a>(parent: Value<'a>, name: &'a str, texts: &mut Vec<&'a str>) {
    for (name, member) in parent.members().chain(parent.elements().map(|element| (name, element))) {
        let singular = name.strip_suffix(['s', 'S']).unwrap_or(name);
        let is_worth_masking =
            |text: &&str| !is_plain_word(text) || is_secret_name(singular.as_bytes());
        texts.extend(member.scalar_text().filter(is_worth_masking));
        collect_members(member, name, texts);
    }
}
