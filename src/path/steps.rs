//! Spells the steps of an attribute path: `tags.env`, `tags["a.b"]`, `rule[0]`, `rule[name=ssh]`.

use super::pattern::step_starts;
use crate::json::{any_byte, push_string};

/// The members that can name an element of a list, in order of preference.
pub const LABEL_KEYS: [&str; 5] = ["name", "Name", "Sid", "key", "device_name"];

/// A path with `[]` for each index and label: what the same attribute of all elements has in common.
pub fn shape_of(path: &str) -> String {
    let (mut shape, mut start) = (String::with_capacity(path.len()), 0);
    for end in step_starts(path).chain([path.len()]) {
        let step = &path[std::mem::replace(&mut start, end)..end];
        shape.push_str(if step.starts_with('[') && !step.starts_with("[\"") { "[]" } else { step });
    }
    shape
}

pub fn push_key(path: &mut String, key: &str) {
    let bare = key.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && !any_byte(key.as_bytes(), |byte| {
            !(byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'-'))
        });
    if !bare {
        path.push('[');
        push_string(path, key);
        path.push(']');
    } else {
        if !path.is_empty() {
            path.push('.');
        }
        path.push_str(key);
    }
}

pub fn push_index(path: &mut String, index: usize) {
    path.push('[');
    path.push_str(itoa::Buffer::new().format(index));
    path.push(']');
}

pub fn push_label(path: &mut String, key: &str, label: &str) {
    let bare = |byte: u8| byte.is_ascii_alphanumeric() || b"_./:-".contains(&byte);
    path.push('[');
    path.push_str(key);
    path.push('=');
    if !label.is_empty() && label.bytes().all(bare) {
        path.push_str(label);
    } else {
        push_string(path, label);
    }
    path.push(']');
}
