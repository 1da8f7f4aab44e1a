//! Parses one entry onto simd-json's tape, with buffers that last from one entry to the next.

use std::cell::RefCell;

use simd_json::{Buffers, ErrorType, INPUT_PADDING, Node, Tape};

use super::document::Document;
use super::number::Number;
use super::{extent, in_place};
use crate::error::{Code, Error, Result};

/// How deep one value may nest. Everything that walks a value recurses, and relies on this.
pub const MAX_DEPTH: usize = 256;
/// How many values one entry may have. To compare them takes some hundreds of bytes for each.
const MAX_VALUES: usize = 4_000_000;
/// The levels of an entry that lie above its values: `resources[].instances[].attributes`.
const ENVELOPE: usize = 4;

pub struct Parser {
    /// simd-json unescapes strings in place, so it works on a copy.
    copy: Vec<u8>,
    buffers: Buffers,
    nodes: Vec<Node<'static>>,
    /// The copy for a second attempt.
    tamed: Vec<u8>,
    numbers: Vec<u32>,
}

impl Default for Parser {
    fn default() -> Parser {
        let buffers = Buffers::with_max_depth(0, MAX_DEPTH + ENVELOPE);
        Parser {
            copy: Vec::new(),
            buffers,
            nodes: Vec::new(),
            tamed: Vec::new(),
            numbers: Vec::new(),
        }
    }
}

impl Parser {
    /// Lends `work` one of this thread's parsers.
    pub fn with<T>(work: impl FnOnce(&mut Parser) -> T) -> T {
        thread_local!(static IDLE: RefCell<Vec<Parser>> = RefCell::default());
        let mut parser = IDLE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let result = work(&mut parser);
        IDLE.with_borrow_mut(|idle| idle.push(parser));
        result
    }

    pub fn parse<'a>(&'a mut self, source: &'a [u8]) -> Result<Document<'a>> {
        check_width(source)?;
        self.parse_text(check_utf8(source)?)
    }

    pub fn parse_text<'a>(&'a mut self, text: &'a str) -> Result<Document<'a>> {
        let Parser { copy, buffers, nodes, tamed, numbers } = self;
        let (mut tape, source) = (Tape(std::mem::take(nodes)).reset(), text.as_bytes());
        numbers.clear();
        let is_sorted = in_place::fill_tape(text, &mut tape.0, numbers).is_some();
        let (mut address, mut tokens) = (text.as_ptr().addr(), numbers.as_slice());
        if !is_sorted {
            let (length, copy) = (source.len(), padded(source, copy));
            address = copy.as_ptr().addr();
            if simd_json::fill_tape_padded(copy, length, buffers, &mut tape).is_err() {
                let tamed = padded(source, tamed);
                address = tamed.as_ptr().addr();
                tame_numbers(source, tamed);
                simd_json::fill_tape_padded(tamed, length, buffers, &mut tape)
                    .map_err(|error| explain(&error))?;
            }
            tokens = buffers.structural_indexes();
        }
        Ok(Document {
            nodes: tape.0,
            source: text,
            copy: address,
            tokens,
            is_sorted,
            parsed_numbers: Default::default(),
            built_numbers: Vec::new(),
            built_integers: Default::default(),
            encoded: &[],
            home: Some(nodes),
        })
    }
}

fn padded<'a>(source: &[u8], copy: &'a mut Vec<u8>) -> &'a mut [u8] {
    copy.clear();
    copy.reserve(source.len() + INPUT_PADDING);
    copy.extend_from_slice(source);
    copy.extend_from_slice(&[b' '; INPUT_PADDING]);
    copy
}

/// simd-json refuses a number past the range of a float. Turns each that may be one into `0.0`.
fn tame_numbers(source: &[u8], copy: &mut [u8]) {
    let mut position = 0;
    while let Some(&byte) = source.get(position) {
        let rest = &source[position..];
        let length = match byte {
            b'"' | b'-' | b'0'..=b'9' => extent::length(rest).unwrap_or(rest.len()),
            _ => 1,
        };
        if length >= 3 && str::from_utf8(&rest[..length]).ok().and_then(Number::from_text).is_some()
        {
            copy[position..position + length].fill(b' ');
            copy[position..position + 3].copy_from_slice(b"0.0");
        }
        position += length;
    }
}

/// Words the error anew, because simd-json's own message quotes the input, which may be a secret.
fn explain(error: &simd_json::Error) -> Error {
    let too_deep =
        || Error::new(Code::Limit, "a value is nested deeper than the limit of 256 levels");
    let is_deep = matches!(error.error(), ErrorType::DepthLimitExceeded);
    (if is_deep { too_deep() } else { invalid_entry() }).at(error.index() as u64)
}

pub fn invalid_entry() -> Error {
    Error::new(Code::InvalidJson, "an entry is not valid JSON. Write the file again, unedited")
}

/// The error for a key that an entry has twice, where readers would disagree on which one counts.
pub fn repeated_key() -> Error {
    let message = "an object has one key twice, so it can be read in two ways. Write the file again, unedited";
    Error::new(Code::InvalidJson, message)
}

/// Refuses an entry with more values than a run has memory for.
#[inline]
pub fn check_width(mut json: &[u8]) -> Result<()> {
    let mut values = 0;
    while values + json.len() > MAX_VALUES
        && let Some(at) = memchr::memchr2(b',', b'"', json)
    {
        values += usize::from(json[at] == b',');
        if values > MAX_VALUES {
            let message = "one entry has more than the limit of 4,000,000 values";
            return Err(Error::new(Code::Limit, message));
        }
        let token = if json[at] == b'"' { extent::length(&json[at..]) } else { Some(1) };
        json = token.map_or(&[], |length| &json[at + length..]);
    }
    Ok(())
}

pub fn check_utf8(bytes: &[u8]) -> Result<&str> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let message =
            "the text is not valid UTF-8. Save the file as UTF-8, or as UTF-16 with a BOM";
        Error::new(Code::InvalidJson, message).at(error.valid_up_to() as u64)
    })
}
