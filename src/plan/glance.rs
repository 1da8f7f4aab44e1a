//! Tells from an entry's `actions`, without parsing its values, that it will give no row.
//!
//! Most entries of most plans are no-ops. In any doubt the entry is kept, and parsed.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::read::Options;
use crate::json::{RawMembers, check_utf8, length};
use crate::row::{Action, Effect};

pub fn may_be_shown(entry: &[u8], options: &Options<'_>) -> bool {
    // Without their quotes, which the search would take for rare bytes and stop at.
    static IMPORTING: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("importing"));
    static MOVED: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("previous_address"));
    let Some(effect) = effect(entry) else { return true };
    let wants = |action| options.actions.is_none_or(|wants| wants(action));
    let wanted = match effect.action {
        Action::NoOp => {
            options.unchanged
                || (wants(Action::Import) && IMPORTING.find(entry).is_some())
                || (wants(Action::Move) && MOVED.find(entry).is_some())
        }
        action => wants(action),
    };
    // The parser says where.
    wanted || check_utf8(entry).is_err()
}

/// The value of `key`, if every key is plainly spelled and none comes twice.
fn only_value<'a>(object: &'a [u8], key: &[u8]) -> Option<&'a [u8]> {
    let (mut keys, mut found) = (Vec::new(), None);
    RawMembers::split(object, |name, value| {
        (keys.len() < 32 && !name.contains(&b'\\') && !keys.contains(&name))
            .then(|| keys.push(name))?;
        found = found.or((name == key).then_some(value));
        Some(())
    })?;
    found
}

fn effect(entry: &[u8]) -> Option<Effect> {
    let actions = only_value(only_value(entry, b"change")?, b"actions")?;
    if actions.starts_with(b"[\"no-op\"]") {
        return Some(Effect::of(&["no-op"]));
    }
    let actions: Vec<&str> = serde_json::from_slice(&actions[..length(actions)?]).ok()?;
    Some(Effect::of(&actions))
}
