//! Reads the credentials out of one file of Terraform's CLI configuration, which is HCL or JSON.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

/// A comment, a string, a word, or any other character but a separator.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r##"(?:#|//)[^\n]*|/\*(?s:.*?)\*/|"(?:[^"\\]|\\.)*"|[\w.-]+|[^\s,]"##).ok()
});

/// No real configuration nests this deeply, and it is read by recursion.
const DEEPEST: usize = 16;

/// The file as its JSON form has it, where each label of a block is a key. `None` if it is neither.
pub fn parse(text: &str) -> Option<Value> {
    if text.trim_start().starts_with('{') {
        return serde_json::from_str(text).ok();
    }
    let tokens = TOKEN.as_ref()?.find_iter(text).map(|token| token.as_str());
    let is_comment = |token: &&str| ["#", "//", "/*"].iter().any(|start| token.starts_with(start));
    body(&mut tokens.filter(|token| !is_comment(token)).chain(["}"]), 0)
}

/// Settings and blocks, up to the closing brace.
fn body(tokens: &mut dyn Iterator<Item = &str>, depth: usize) -> Option<Value> {
    let mut body = Value::Object(Map::new());
    let mut keys = Vec::new();
    loop {
        let value = match tokens.next()? {
            "}" => return keys.is_empty().then_some(body),
            "=" => value(tokens.next()?, tokens, depth)?,
            "{" => value("{", tokens, depth)?,
            key if keys.len() < DEEPEST => {
                keys.push(text(key)?);
                continue;
            }
            _ => return None,
        };
        let mut place = Some(&mut body).filter(|_| !keys.is_empty())?;
        for key in keys.drain(..) {
            place = place.as_object_mut()?.entry(key).or_insert_with(|| Map::new().into());
        }
        *place = value;
    }
}

fn value(first: &str, tokens: &mut dyn Iterator<Item = &str>, depth: usize) -> Option<Value> {
    match first {
        _ if depth == DEEPEST => None,
        "{" => body(tokens, depth + 1),
        "[" => {
            let mut list = Vec::new();
            loop {
                match tokens.next()? {
                    "]" => return Some(list.into()),
                    first => list.push(value(first, tokens, depth + 1)?),
                }
            }
        }
        scalar => text(scalar).map(Value::String),
    }
}

fn text(token: &str) -> Option<String> {
    match token.strip_prefix('"') {
        // A Windows path has escapes that JSON lacks. No token does.
        Some(rest) => serde_json::from_str(token).ok().or(rest.strip_suffix('"').map(String::from)),
        None => Some(token.into()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn blocks_lists_and_comments_are_read() {
        let text = r#"
            plugin_cache_dir = "$HOME/cache" // credentials "a" { token = "no" }
            /* credentials "a" {
                 token = "no" } */
            credentials "a" { token = "x#\"y" } # }
            credentials "b" {
              token = "//z"
            }
            credentials_helper "vault" { args = ["--path", "c",] }
            provider_installation { direct {} }
        "#;
        let expected = json!({
            "plugin_cache_dir": "$HOME/cache",
            "credentials": {"a": {"token": "x#\"y"}, "b": {"token": "//z"}},
            "credentials_helper": {"vault": {"args": ["--path", "c"]}},
            "provider_installation": {"direct": {}},
        });
        assert_eq!(parse(text), Some(expected));
    }

    #[test]
    fn a_broken_or_bottomless_file_is_refused() {
        let (lists, labels) = (format!("a = {}", "[".repeat(99_999)), "a ".repeat(99_999) + "{}");
        for text in ["a {", "a", "= 1", "a = 1 a b {}", "a = \"", "{", &lists, &labels] {
            assert_eq!(parse(text), None, "{text:.20}");
        }
    }
}
