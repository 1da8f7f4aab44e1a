//! Writes strings and values as compact JSON.

use super::bytes::any_byte;
use super::value::{Kind, Value};

#[inline(always)]
fn is_special(byte: u8) -> bool {
    (byte < 0x20) | (byte == b'"') | (byte == b'\\')
}

#[inline]
pub fn needs_escapes(text: &str) -> bool {
    any_byte(text.as_bytes(), is_special)
}

#[inline]
pub fn push_string(out: &mut String, text: &str) {
    if needs_escapes(text) { push_escaped(out, text) } else { push_plain(out, text) }
}

/// Writes a string that needs no escapes.
#[inline]
pub fn push_plain(out: &mut String, text: &str) {
    out.push('"');
    out.push_str(text);
    out.push('"');
}

/// What follows the backslash for each byte that has a short escape, and else the byte itself.
const SPELLING: [u8; 256] = {
    let (mut spelling, mut byte) = ([0; 256], 0);
    while byte < 256 {
        spelling[byte] = byte as u8;
        byte += 1;
    }
    (spelling[b'\n' as usize], spelling[b'\r' as usize], spelling[b'\t' as usize]) =
        (b'n', b'r', b't');
    spelling
};

/// A policy has a quote every few bytes, so this loop does without branches.
fn push_escaped(out: &mut String, text: &str) {
    const STEP: usize = 128;
    if any_byte(text.as_bytes(), |byte| {
        (byte < 0x20) & (byte != b'\n') & (byte != b'\r') & (byte != b'\t')
    }) {
        return out.push_str(&serde_json::to_string(text).unwrap_or_default());
    }
    out.push('"');
    let (mut escaped, mut rest) = ([0; 2 * STEP], text);
    while !rest.is_empty() {
        let (part, mut length);
        ((part, rest), length) = (rest.split_at(rest.floor_char_boundary(STEP)), 0);
        for byte in part.bytes() {
            escaped[length % (2 * STEP)] = b'\\';
            length += usize::from(is_special(byte));
            escaped[length % (2 * STEP)] = SPELLING[usize::from(byte)];
            length += 1;
        }
        out.push_str(str::from_utf8(&escaped[..length]).unwrap_or_default());
    }
    out.push('"');
}

pub fn quoted(text: &str) -> String {
    let mut out = String::new();
    push_string(&mut out, text);
    out
}

/// Writes a value as it is. What a row shows goes through `mask` instead.
#[inline]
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

#[cfg(test)]
mod tests {
    #[test]
    fn strings_are_written_as_serde_json_writes_them() {
        let mut random = fastrand::Rng::with_seed(7);
        for round in 0..600 {
            let alphabet: Vec<char> =
                ["ab é😀", "\"\\", "a\"\\\n\r\té😀", "a\"\0\u{8}\u{1b}\u{7f}"][round % 4]
                    .chars()
                    .collect();
            let text: String = (0..round / 2).map(|_| random.choice(&alphabet).unwrap()).collect();
            assert_eq!(super::quoted(&text), serde_json::to_string(&text).unwrap());
        }
    }
}
