//! Parses one entry onto simd-json's tape, with buffers that last from one entry to the next.
//!
//! The tape keeps no number's text, so that is taken from the entry's own bytes.

use std::cell::OnceCell;
use std::ops::Range;

use simd_json::{Buffers, ErrorType, INPUT_PADDING, Node, StaticNode, Tape};

use super::extent;
use super::number::Number;
use super::value::Value;
use crate::error::{Code, Error, Result};

/// How deep one value may nest. Everything that walks a value recurses, and relies on this.
pub const MAX_DEPTH: usize = 256;
/// The levels of an entry that lie above its values: `resources[].instances[].attributes`.
const ENVELOPE: usize = 4;

pub struct Parser {
    /// simd-json unescapes strings in place, so it works on a copy.
    copy: Vec<u8>,
    buffers: Buffers,
    nodes: Vec<Node<'static>>,
    /// The copy for a second attempt.
    tamed: Vec<u8>,
}

/// One parsed entry.
pub struct Document<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    source: &'a str,
    /// The address of the copy that was parsed. Each string lies there at its offset in `source`.
    copy: usize,
    /// The offset of each token in `source`.
    tokens: &'a [u32],
    /// Each number's node and text, found when the first text is asked for.
    numbers: OnceCell<Vec<(usize, Range<usize>)>>,
    /// Where `nodes` goes back to, emptied.
    home: &'a mut Vec<Node<'static>>,
}

impl Default for Parser {
    fn default() -> Parser {
        let buffers = Buffers::with_max_depth(0, MAX_DEPTH + ENVELOPE);
        Parser { copy: Vec::new(), buffers, nodes: Vec::new(), tamed: Vec::new() }
    }
}

impl Parser {
    pub fn parse<'a>(&'a mut self, source: &'a [u8]) -> Result<Document<'a>> {
        let Parser { copy, buffers, nodes, tamed } = self;
        let mut tape = Tape(std::mem::take(nodes)).reset();
        let (text, length, copy) = (check_utf8(source)?, source.len(), padded(source, copy));
        let mut address = copy.as_ptr().addr();
        if simd_json::fill_tape_padded(copy, length, buffers, &mut tape).is_err() {
            let tamed = padded(source, tamed);
            address = tamed.as_ptr().addr();
            tame_numbers(source, tamed);
            simd_json::fill_tape_padded(tamed, length, buffers, &mut tape)
                .map_err(|error| explain(&error))?;
        }
        let tokens = buffers.structural_indexes();
        Ok(Document {
            nodes: tape.0,
            source: text,
            copy: address,
            tokens,
            numbers: OnceCell::new(),
            home: nodes,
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

/// simd-json's own message quotes the input.
fn explain(error: &simd_json::Error) -> Error {
    let (code, message) = match error.error() {
        ErrorType::DepthLimitExceeded => {
            (Code::Limit, "a value is nested deeper than the limit of 256 levels")
        }
        _ => (Code::InvalidJson, "an entry is not valid JSON. Write the file again, unedited"),
    };
    Error::new(code, message).at(error.index() as u64)
}

/// The error for a key that an entry has twice, where readers would disagree on which one counts.
pub fn repeated_key() -> Error {
    let message = "an object has one key twice, so it can be read in two ways. Write the file again, unedited";
    Error::new(Code::InvalidJson, message)
}

pub fn check_utf8(bytes: &[u8]) -> Result<&str> {
    simdutf8::compat::from_utf8(bytes).map_err(|error| {
        let message =
            "the text is not valid UTF-8. Save the file as UTF-8, or as UTF-16 with a BOM";
        Error::new(Code::InvalidJson, message).at(error.valid_up_to() as u64)
    })
}

impl<'a> Document<'a> {
    pub fn root(&self) -> Value<'_> {
        Value::root(self)
    }

    #[inline(always)]
    pub(super) fn as_written(&self, text: &str) -> Option<&'a str> {
        let quote = text.as_ptr().addr().checked_sub(self.copy + 1)?;
        // Each escape would have moved the closing quote on.
        match self.source.get(quote..quote + text.len() + 2) {
            Some(json) if matches!(json.as_bytes(), [.., last, b'"'] if *last != b'\\') => {
                Some(json)
            }
            _ => self.as_written_with_escapes(text, quote),
        }
    }

    /// Every escape but `\u` and `\/` is the one that we write, and adds one byte.
    fn as_written_with_escapes(&self, text: &str, quote: usize) -> Option<&'a str> {
        let needs_escape = |byte: u8| (byte < 0x20) | (byte == b'"') | (byte == b'\\');
        let count = |bytes: &[u8]| {
            usize::from(bytes.iter().fold(0, |count, &byte| count + u8::from(needs_escape(byte))))
        };
        let escapes: usize = text.as_bytes().chunks(128).map(count).sum();
        let json = self.source.get(quote..quote + text.len() + escapes + 2)?;
        let pairs = json.bytes().zip(json.as_bytes()[1..].iter().copied());
        let is_respelled = pairs.fold(false, |found, (first, second)| {
            found | ((first == b'\\') & ((second == b'u') | (second == b'/')))
        });
        (!is_respelled).then_some(json)
    }

    /// The text of the number at a node. Numbers lie on the tape in the order of their tokens.
    pub(super) fn number_text(&self, node: usize) -> &'a str {
        let numbers = self.numbers.get_or_init(|| {
            let is_number = |node: &Node<'_>| {
                matches!(node, Node::Static(value) if !matches!(value, StaticNode::Null | StaticNode::Bool(_)))
            };
            let nodes = (0..self.nodes.len()).filter(|&index| is_number(&self.nodes[index]));
            let texts = self.tokens.iter().filter_map(|&start| {
                let rest = self.source.as_bytes().get(start as usize..)?;
                let length = matches!(rest.first()?, b'-' | b'0'..=b'9')
                    .then(|| extent::length(rest).unwrap_or(rest.len()))?;
                Some(start as usize..start as usize + length)
            });
            nodes.zip(texts).collect()
        });
        let found = numbers.binary_search_by_key(&node, |(node, _)| *node).ok();
        found.and_then(|n| self.source.get(numbers[n].1.clone())).unwrap_or("0")
    }
}

impl Drop for Document<'_> {
    fn drop(&mut self) {
        *self.home = Tape(std::mem::take(&mut self.nodes)).reset().0;
    }
}
