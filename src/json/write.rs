//! Writes strings and values as compact JSON.

use super::value::{Kind, Value};

#[inline]
pub fn push_string(out: &mut String, text: &str) {
    // Written without an early exit, so that it compiles to vector instructions.
    let special = |byte: u8| byte < 0x20 || byte == b'"' || byte == b'\\';
    if text.bytes().fold(false, |found, byte| found | special(byte)) {
        out.push_str(&serde_json::to_string(text).unwrap_or_default());
    } else {
        out.reserve(text.len() + 2);
        out.push('"');
        out.push_str(text);
        out.push('"');
    }
}

pub fn quoted(text: &str) -> String {
    let mut out = String::new();
    push_string(&mut out, text);
    out
}

/// Writes a value as it is. What a row shows goes through `mask` instead.
pub fn push_value(out: &mut String, value: Value<'_>) {
    match value.kind() {
        Kind::Null => out.push_str("null"),
        Kind::Bool(flag) => out.push_str(if flag { "true" } else { "false" }),
        Kind::Number(number) => number.push_to(out),
        Kind::String(text) => push_string(out, text),
        Kind::Array => push_list(out, ['[', ']'], value.elements(), push_value),
        Kind::Object => push_list(out, ['{', '}'], value.members(), |out, (key, member)| {
            push_string(out, key);
            out.push(':');
            push_value(out, member);
        }),
    }
}

/// Writes `items` between a pair of brackets, with commas.
#[inline]
pub fn push_list<T>(
    out: &mut String,
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    mut push: impl FnMut(&mut String, T),
) {
    out.push(open);
    for (position, item) in items.into_iter().enumerate() {
        if position > 0 {
            out.push(',');
        }
        push(out, item);
    }
    out.push(close);
}
