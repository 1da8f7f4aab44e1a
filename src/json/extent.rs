//! Finds where a value of any type ends, without reading it.

use super::bytes::{next_escaped, skip_space};
use super::scan::{Scanner, closing_quote};

/// A value whose first byte has been seen. The rest may be fed in pieces.
pub enum Extent {
    Container(Scanner),
    String { escaped: bool },
    Scalar,
}

impl Extent {
    /// `None` if no value starts with this byte.
    #[inline]
    pub fn after(first: u8) -> Option<Extent> {
        match first {
            b'{' | b'[' => Some(Extent::Container(Scanner::OPENED)),
            b'"' => Some(Extent::String { escaped: false }),
            b'-' | b'0'..=b'9' | b't' | b'f' | b'n' => Some(Extent::Scalar),
            _ => None,
        }
    }

    /// How many of `bytes` belong to the value, if it ends among them.
    #[inline]
    pub fn find_end(&mut self, bytes: &[u8]) -> Option<usize> {
        match self {
            Extent::Container(scanner) => scanner.find_end(bytes),
            Extent::String { escaped } => string_end(escaped, bytes),
            Extent::Scalar => {
                bytes.iter().position(|b| !b.is_ascii_alphanumeric() && !b"+-.".contains(b))
            }
        }
    }
}

#[inline(always)]
fn string_end(escaped: &mut bool, bytes: &[u8]) -> Option<usize> {
    let mut position = usize::from(*escaped);
    while let Some(distance) = next_escaped(bytes.get(position..).unwrap_or_default()) {
        position += distance;
        match bytes[position] {
            b'"' => return Some(position + 1),
            b'\\' => match closing_quote(&bytes[position..]) {
                Ok(distance) => return Some(position + distance + 1),
                Err(passed) => position += passed.max(2),
            },
            _ => position += 1,
        }
    }
    *escaped = position > bytes.len();
    None
}

/// The length of the value that `bytes` starts with, if it is all there.
#[inline]
pub fn length(bytes: &[u8]) -> Option<usize> {
    inlined_length(bytes)
}

/// [`length`] for a loop over many short values.
#[inline(always)]
pub(super) fn inlined_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'"', rest @ ..] => Some(1 + string_end(&mut false, rest)?),
        [b'{', b'}', ..] | [b'[', b']', ..] => Some(2),
        [b'n', b'u', b'l', b'l', b',', ..] | [b't', b'r', b'u', b'e', b',', ..] => Some(4),
        [b'f', b'a', b'l', b's', b'e', b',', ..] => Some(5),
        [b'{' | b'[', rest @ ..] => Some(1 + { Scanner::OPENED }.find_end(rest)?),
        _ => other_length(bytes),
    }
}

#[inline(never)]
fn other_length(bytes: &[u8]) -> Option<usize> {
    let (&first, rest) = bytes.split_first()?;
    Some(1 + Extent::after(first)?.find_end(rest)?)
}

/// Like [`length`], for a value that must be a string.
#[inline(always)]
pub fn string_length(bytes: &[u8]) -> Option<usize> {
    Some(1 + string_end(&mut false, bytes.strip_prefix(b"\"")?)?)
}

/// A glance at an object's members: each key as it is spelled, with all the bytes from its value on.
///
/// A value is skipped only when the next member is asked for. The walk just stops at anything
/// malformed or cut off, so it can show that something is there, never that it is not.
pub struct RawMembers<'a> {
    rest: &'a [u8],
    started: bool,
}

impl<'a> RawMembers<'a> {
    pub fn new(object: &'a [u8]) -> RawMembers<'a> {
        RawMembers { rest: object, started: false }
    }

    /// Calls `member` with each key of the object that `bytes` starts with, and all the bytes from its
    /// value on. `member` gives the value's length. This gives the object's, if it is whole.
    #[inline]
    pub fn split(
        bytes: &'a [u8],
        mut member: impl FnMut(&'a [u8], &'a [u8]) -> Option<usize>,
    ) -> Option<usize> {
        let mut walk = RawMembers::new(bytes);
        walk.pass(b'{')?;
        let mut has_more = !walk.rest.starts_with(b"}");
        while has_more {
            let key = walk.take_key()?;
            walk.rest = walk.rest.get(member(key, walk.rest)?..)?;
            has_more = walk.pass(b',').is_some();
        }
        Some(bytes.len() - walk.rest[skip_space(walk.rest, 0)..].strip_prefix(b"}")?.len())
    }

    /// The bytes from the value of `key` on.
    pub fn find_value(object: &'a [u8], key: &str) -> Option<&'a [u8]> {
        RawMembers::new(object).find(|(name, _)| *name == key.as_bytes()).map(|(_, rest)| rest)
    }

    #[inline(always)]
    fn pass(&mut self, punctuation: u8) -> Option<()> {
        self.rest = match self.rest {
            [first, next, ..] if *first == punctuation && *next > b' ' => &self.rest[1..],
            spaced => {
                let at = skip_space(spaced, 0);
                spaced.get(at).filter(|it| **it == punctuation)?;
                spaced.get(skip_space(spaced, at + 1)..)?
            }
        };
        Some(())
    }

    #[inline(always)]
    fn take_key(&mut self) -> Option<&'a [u8]> {
        let inside = self.rest.strip_prefix(b"\"")?;
        let (key, rest) = inside.split_at(string_end(&mut false, inside)? - 1);
        self.rest = &rest[1..];
        self.pass(b':').map(|()| key)
    }

    #[inline]
    fn take_value(&mut self) -> Option<&'a [u8]> {
        self.rest.split_off(..length(self.rest)?)
    }
}

impl<'a> Iterator for RawMembers<'a> {
    type Item = (&'a [u8], &'a [u8]);

    fn next(&mut self) -> Option<Self::Item> {
        if std::mem::replace(&mut self.started, true) {
            self.take_value()?;
            self.pass(b',')?;
        } else {
            self.pass(b'{')?;
        }
        Some((self.take_key()?, self.rest))
    }
}

/// Indented JSON without the white space between its tokens.
pub fn on_one_line(mut json: &[u8]) -> Vec<u8> {
    let mut line = Vec::with_capacity(json.len());
    while let Some(&first) = json.first() {
        let token = if first == b'"' { length(json).unwrap_or(json.len()) } else { 1 };
        if !first.is_ascii_whitespace() {
            line.extend_from_slice(&json[..token]);
        }
        json = &json[token..];
    }
    line
}
