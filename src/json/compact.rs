//! Copies a value from its text without its white space, where that is all that writing it would change.

use super::bytes::{next_escaped, skip_space};
use super::extent::length;
use super::number::Number;
use super::value::sorts_before;

/// Deeper values are left to the parser, which knows the limit.
const MAX_DEPTH: usize = 32;
/// A copy of a fixed length needs no call, so a text up to this long is copied with what follows it.
const SHORT: usize = 32;

/// Says what may be copied as it is.
pub trait Vetting {
    /// A key of any object but the outermost. `previous` is the key before it, or nothing.
    fn allows_key(&self, key: &str, previous: &[u8]) -> bool;
    fn allows_string(&self, text: &str, has_escapes: bool) -> bool;
    fn allows_number(&self, text: &str) -> bool;
}

struct Anything;

impl Vetting for Anything {
    fn allows_key(&self, _: &str, _: &[u8]) -> bool {
        true
    }

    fn allows_string(&self, _: &str, _: bool) -> bool {
        true
    }

    fn allows_number(&self, _: &str) -> bool {
        true
    }
}

/// Values as [`push_value`](super::push_value) writes them, end to end.
#[derive(Default)]
pub struct Compacted {
    /// The output buffer, used up to `length`. It is sized in advance, so that no copy has to grow it.
    bytes: Vec<u8>,
    length: usize,
    unescaped: String,
}

impl Compacted {
    /// Empties it, and makes room for the values in a text of this `length`.
    pub fn reset(&mut self, length: usize) {
        self.bytes.resize(self.bytes.len().max(length + SHORT), 0);
        self.length = 0;
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// Like [`Compacted::push`] with no vetting, but only checks the value, and adds nothing.
    pub fn check(&mut self, json: &str) -> Option<usize> {
        let (kept, length) = (self.length, self.push(json, &Anything));
        self.length = kept;
        length
    }

    /// Adds the value that `json` starts with, and gives its length there. `None` if it is malformed,
    /// if its keys have escapes or are out of order, or if `vetting` refuses any of it.
    pub fn push(&mut self, json: &str, vetting: &impl Vetting) -> Option<usize> {
        let mut copy =
            Compaction { json, out: &mut self.bytes, unescaped: &mut self.unescaped, vetting };
        let end = copy.value(Cursor { read: 0, written: self.length }, 0)?;
        self.length = end.written;
        Some(end.read)
    }
}

#[derive(Clone, Copy)]
struct Cursor {
    read: usize,
    written: usize,
}

/// Each method takes the cursor at its part, and gives the one after it.
struct Compaction<'a, V> {
    json: &'a str,
    out: &'a mut [u8],
    unescaped: &'a mut String,
    vetting: &'a V,
}

impl<V: Vetting> Compaction<'_, V> {
    #[inline(always)]
    fn value(&mut self, at: Cursor, depth: usize) -> Option<Cursor> {
        let length = match self.json.as_bytes().get(at.read..)? {
            [b'"', inside @ ..] => {
                let length = next_escaped(inside)?;
                if inside.get(length) != Some(&b'"') {
                    return self.escaped_string(at);
                }
                let text = self.json.get(at.read + 1..at.read + 1 + length)?;
                self.vetting.allows_string(text, false).then_some(length + 2)?
            }
            [b'n', b'u', b'l', b'l', ..] | [b't', b'r', b'u', b'e', ..] => 4,
            [b'f', b'a', b'l', b's', b'e', ..] => 5,
            [b'[', b']', ..] | [b'{', b'}', ..] => 2,
            [b'[', ..] if depth < MAX_DEPTH => return self.array(at, depth),
            [b'{', ..] if depth < MAX_DEPTH => return self.object(at, depth),
            _ => self.number(at.read)?,
        };
        self.copy(at, length)
    }

    fn array(&mut self, mut at: Cursor, depth: usize) -> Option<Cursor> {
        let mut mark = b'[';
        while mark != b']' {
            at = self.put(at, mark)?;
            at = self.value(self.token(at), depth + 1)?;
            (at, mark) = self.separator(at, b']')?;
        }
        self.put(at, mark)
    }

    fn object(&mut self, mut at: Cursor, depth: usize) -> Option<Cursor> {
        let (bytes, mut mark, mut previous) = (self.json.as_bytes(), b'{', &[][..]);
        while mark != b'}' {
            at = self.put(at, mark)?;
            at = self.token(at);
            let inside = bytes.get(at.read..)?.strip_prefix(b"\"")?;
            let (key, rest) = inside.split_at_checked(next_escaped(inside)?)?;
            (sorts_before(previous, key) && rest.starts_with(b"\":")).then_some(())?;
            if depth > 0 {
                let text = self.json.get(at.read + 1..at.read + 1 + key.len())?;
                self.vetting.allows_key(text, previous).then_some(())?;
            }
            previous = key;
            at = self.copy(at, key.len() + 3)?;
            at.read += usize::from(rest.get(2) == Some(&b' '));
            at = self.value(at, depth + 1)?;
            (at, mark) = self.separator(at, b'}')?;
        }
        self.put(at, mark)
    }

    /// A string is copied with its escapes, unless they are spelled otherwise than we write them.
    fn escaped_string(&mut self, at: Cursor) -> Option<Cursor> {
        let mut rest = self.json.get(at.read + 1..)?;
        self.unescaped.clear();
        loop {
            let (plain, after) = rest.split_at_checked(next_escaped(rest.as_bytes())?)?;
            self.unescaped.push_str(plain);
            let escaped = match after.as_bytes() {
                [b'"', ..] => {
                    self.vetting.allows_string(self.unescaped, true).then_some(())?;
                    return self.copy(at, self.json.len() - after.len() + 1 - at.read);
                }
                [b'\\', b'"', ..] => '"',
                [b'\\', b'n', ..] => '\n',
                [b'\\', b'\\', ..] => '\\',
                _ => return self.respelled_string(at),
            };
            self.unescaped.push(escaped);
            rest = after.get(2..)?;
        }
    }

    #[cold]
    fn respelled_string(&mut self, at: Cursor) -> Option<Cursor> {
        let json = self.json.as_bytes().get(at.read..)?;
        let length = length(json)?;
        let text: String = serde_json::from_slice(&json[..length]).ok()?;
        self.vetting.allows_string(&text, true).then_some(())?;
        let json = serde_json::to_vec(&text).ok()?;
        self.out.get_mut(at.written..at.written + json.len())?.copy_from_slice(&json);
        Some(Cursor { read: at.read + length, written: at.written + json.len() })
    }

    /// The length of the number that starts here.
    fn number(&self, start: usize) -> Option<usize> {
        let text = self.json.get(start..start + length(self.json.as_bytes().get(start..)?)?)?;
        let is_count =
            text.bytes().all(|it| it.is_ascii_digit()) && (text == "0" || !text.starts_with('0'));
        ((is_count || Number::from_text(text).is_some()) && self.vetting.allows_number(text))
            .then_some(text.len())
    }

    #[inline(always)]
    fn copy(&mut self, Cursor { read, written }: Cursor, length: usize) -> Option<Cursor> {
        let bytes = self.json.as_bytes();
        match bytes.get(read..read + SHORT) {
            Some(wide) if length <= SHORT => {
                self.out.get_mut(written..written + SHORT)?.copy_from_slice(wide)
            }
            _ => self
                .out
                .get_mut(written..written + length)?
                .copy_from_slice(bytes.get(read..read + length)?),
        }
        Some(Cursor { read: read + length, written: written + length })
    }

    /// Copies the bracket or the comma that the cursor is at.
    #[inline(always)]
    fn put(&mut self, Cursor { read, written }: Cursor, mark: u8) -> Option<Cursor> {
        *self.out.get_mut(written)? = mark;
        Some(Cursor { read: read + 1, written: written + 1 })
    }

    #[inline(always)]
    fn separator(&self, at: Cursor, close: u8) -> Option<(Cursor, u8)> {
        let at = self.token(at);
        self.json
            .as_bytes()
            .get(at.read)
            .filter(|&&it| it == b',' || it == close)
            .map(|&it| (at, it))
    }

    #[inline(always)]
    fn token(&self, at: Cursor) -> Cursor {
        Cursor { read: skip_space(self.json.as_bytes(), at.read), ..at }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::{Parser, json_of};

    /// Refuses what holds a `7`.
    struct NoSeven;

    impl Vetting for NoSeven {
        fn allows_key(&self, key: &str, _: &[u8]) -> bool {
            !key.contains('7')
        }

        fn allows_string(&self, text: &str, _: bool) -> bool {
            !text.contains('7')
        }

        fn allows_number(&self, text: &str) -> bool {
            !text.contains('7')
        }
    }

    fn compacted(json: &str) -> Option<String> {
        let mut out = Compacted::default();
        out.reset(json.len());
        let length = out.push(json, &NoSeven)?;
        json[length..].trim().is_empty().then(|| str::from_utf8(out.as_bytes()).unwrap().to_owned())
    }

    const INDENTED: &str = "{\r\n  \"a\": [\n\t-0, 1.50e3, 12,\n                    {\"b\": null, \"c\": {}}\n  ],\n  \
        \"ab\": \"é\\\"\\n\\\\\", \"b\": \"\\u003c\\/\\t\", \"c\":[true,false,[]], \"d\": \"a text that is longer than a short one\"\n}";

    #[test]
    fn white_space_goes_and_escapes_are_spelled_as_we_write_them() {
        let expected = r#"{"a":[-0,1.50e3,12,{"b":null,"c":{}}],"ab":"é\"\n\\","b":"</\t","c":[true,false,[]],"d":"a text that is longer than a short one"}"#;
        assert_eq!(compacted(INDENTED).unwrap(), expected);
    }

    #[test]
    fn each_text_is_vetted_as_it_reads() {
        for json in [
            r#"{"a":"7"}"#,
            r#"{"a":"\n7"}"#,
            r#"{"a":"\u0037"}"#,
            r#"{"a":[17]}"#,
            r#"{"a":{"7":1}}"#,
        ] {
            assert_eq!(compacted(json), None, "{json}");
        }
    }

    #[test]
    fn whatever_is_copied_is_what_the_parser_would_write() {
        let (mut random, mut copied) = (fastrand::Rng::with_seed(5), 0);
        for _ in 0..5000 {
            let mut json = Vec::from_iter(INDENTED.chars());
            for _ in 0..random.usize(1..3) {
                let (at, other) = (
                    random.usize(..json.len()),
                    char::from(*random.choice(b"\"\\{}[],: \n\x0c0-.eaz").unwrap()),
                );
                match random.usize(..3) {
                    0 => json[at] = other,
                    1 => json.insert(at, other),
                    _ => _ = json.remove(at),
                }
            }
            let json = String::from_iter(json);
            if let Some(ours) = compacted(&json).filter(|_| json.ends_with('}')) {
                assert_eq!(
                    ours,
                    json_of(Parser::default().parse_text(&json).expect(&json).root()),
                    "{json}"
                );
                copied += 1;
            }
        }
        assert!(copied > 300);
    }
}
