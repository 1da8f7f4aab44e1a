//! Writes strings and values as compact JSON.

use std::borrow::Cow;

use super::bytes::first_escaped;
use super::value::{Kind, Value};

pub fn push_string(out: &mut String, text: &str) {
    out.push('"');
    push_escaped(out, text);
    out.push('"');
}

/// Writes the inside of a JSON string.
#[inline(always)]
pub fn push_escaped(out: &mut String, mut text: &str) {
    while let Some(position) = first_escaped(text.as_bytes()) {
        out.push_str(&text[..position]);
        match text.as_bytes()[position] {
            b'"' => out.push_str("\\\""),
            b'\\' => out.push_str("\\\\"),
            _ => return end_with_controls(out, &text[position..]),
        }
        text = &text[position + 1..];
    }
    out.push_str(text);
}

/// Many a path has a quoted key, and hardly any a control character.
#[cold]
fn end_with_controls(out: &mut String, rest: &str) {
    out.push_str(serde_json::to_string(rest).unwrap_or_default().get(1..).unwrap_or_default());
    out.pop();
}

/// Writes a string or a key of the entry that `within` is part of, by copying it where it can.
#[inline(always)]
pub fn push_parsed(out: &mut String, text: &str, within: Value<'_>) {
    if !within.push_unescaped(out, text) {
        match within.as_escaped(text) {
            Some(json) => out.push_str(json),
            None => push_string(out, text),
        }
    }
}

/// Escapes U+0085, U+2028 and U+2029 in the JSON from `start` on, since some readers end a line there.
pub fn escape_line_separators(json: &mut String, start: usize) {
    // The UTF-8 of each of them starts with one of these two bytes.
    if memchr::memchr2(0xc2, 0xe2, &json.as_bytes()[start..]).is_some() {
        let escaped = json[start..].replace('\u{85}', "\\u0085").replace('\u{2028}', "\\u2028");
        json.replace_range(start.., &escaped.replace('\u{2029}', "\\u2029"));
    }
}

/// The text of a JSON string.
#[inline(always)]
pub fn unquoted(json: &str) -> Option<Cow<'_, str>> {
    let inside = json.strip_prefix('"')?.strip_suffix('"')?;
    match first_escaped(inside.as_bytes()) {
        None => Some(Cow::Borrowed(inside)),
        Some(_) => unescaped(json, inside).map(Cow::Owned),
    }
}

fn unescaped(json: &str, inside: &str) -> Option<String> {
    let (mut text, mut rest) = (String::with_capacity(inside.len()), inside);
    while let Some(position) = first_escaped(rest.as_bytes()) {
        // Addresses and paths are full of quotes, and hardly have any other escape.
        let Some(after) = rest[position..].strip_prefix("\\\"") else {
            return serde_json::from_str(json).ok();
        };
        text.push_str(&rest[..position]);
        text.push('"');
        rest = after;
    }
    Some(text + rest)
}

pub fn quoted(text: &str) -> String {
    let mut out = String::new();
    push_string(&mut out, text);
    out
}

/// What [`push_value`] writes.
pub fn json_of(value: Value<'_>) -> String {
    let mut out = String::new();
    push_value(&mut out, value);
    out
}

/// Writes a value as it is. What a row shows goes through `secrets` instead.
#[inline]
pub fn push_value(out: &mut String, value: Value<'_>) {
    match value.kind() {
        Kind::Null => out.push_str("null"),
        Kind::Bool(flag) => out.push_str(if flag { "true" } else { "false" }),
        Kind::Number(number) => number.push_to(out),
        Kind::String(text) => push_parsed(out, text, value),
        Kind::Array => push_list(out, ['[', ']'], value.elements(), push_value),
        Kind::Object => push_list(out, ['{', '}'], value.members(), |out, (key, member)| {
            push_parsed(out, key, value);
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
    use crate::json::Parser;

    #[test]
    fn strings_are_written_as_serde_json_writes_them() {
        let mut random = fastrand::Rng::with_seed(7);
        for round in 0..600 {
            let alphabet: Vec<char> =
                ["u/ é😀", "\"\\", "a\"\\\n\r\té/u", "a\"\0\u{8}\u{1b}\u{7f}"][round % 4]
                    .chars()
                    .collect();
            let text: String = (0..round / 2).map(|_| random.choice(&alphabet).unwrap()).collect();
            let expected = serde_json::to_string(&text).unwrap();
            assert_eq!(super::quoted(&text), expected);
            // However it was spelled in the input.
            for spelled in
                [expected.clone(), expected.replace('/', "\\/"), expected.replace('é', "\\u00e9")]
            {
                let (source, mut parser, mut out) =
                    (format!("{{{spelled}:[{spelled},\"\"]}}"), Parser::default(), String::new());
                super::push_value(&mut out, parser.parse(source.as_bytes()).unwrap().root());
                assert_eq!(out, format!("{{{expected}:[{expected},\"\"]}}"));
            }
        }
    }
}
