//! One parsed entry: simd-json's tape, and the way back from it to the text.
//!
//! The tape keeps no number's text, so that is taken from the entry's own bytes.

use std::cell::OnceCell;
use std::ops::Range;

use simd_json::{Node, StaticNode, Tape};

use super::bytes::first_escaped;
use super::extent;

#[derive(Default)]
pub struct Document<'a> {
    pub(super) nodes: Vec<Node<'a>>,
    /// The text that was parsed. A document that was built has none.
    pub(super) source: &'a str,
    /// The address of the copy that was parsed. Each string lies there at its offset in `source`.
    pub(super) copy: usize,
    /// The offset in `source` of each number, and perhaps of the other tokens.
    pub(super) tokens: &'a [u32],
    /// Whether the keys of every object are known to be in order.
    pub(super) is_sorted: bool,
    /// Each number's node and place in `source`, found when the first one is asked for.
    pub(super) parsed_numbers: OnceCell<Vec<(usize, Range<usize>)>>,
    /// In a document that was built, the node and the text of each number that is no integer.
    pub(super) built_numbers: Vec<(usize, &'a str)>,
    /// Likewise of each integer, spelled when the first one is asked for.
    pub(super) built_integers: OnceCell<Vec<(usize, String)>>,
    /// The bytes that a built document was decoded from, if they hold each of its strings as it is.
    pub(super) encoded: &'a [u8],
    /// Where `nodes` goes back to, emptied, for the next entry.
    pub(super) home: Option<&'a mut Vec<Node<'static>>>,
}

impl<'a> Document<'a> {
    /// Writes one of the document's strings, quotes and all, if it needs no escape.
    #[inline(always)]
    pub(super) fn push_unescaped(&self, out: &mut String, text: &str) -> bool {
        /// A copy of a fixed length needs no call, so a short string is copied with what follows it.
        const SHORT: usize = 32;
        let (quote, length) = (text.as_ptr().addr().wrapping_sub(self.copy + 1), text.len() + 2);
        let Some(rest) = self.source.get(quote..) else {
            let is_plain = self.source.is_empty() && first_escaped(text.as_bytes()).is_none();
            if is_plain {
                out.reserve(length);
                out.push('"');
                out.push_str(text);
                out.push('"');
            }
            return is_plain;
        };
        // Each escape would have moved the closing quote on.
        if !matches!(rest.as_bytes().get(length - 2..length), Some([last, b'"']) if *last != b'\\')
        {
            return false;
        }
        match rest.get(..SHORT) {
            Some(wide) if length <= SHORT => {
                let end = out.len() + length;
                out.push_str(wide);
                out.truncate(end);
            }
            _ => out.push_str(&rest[..length]),
        }
        true
    }

    /// A string with escapes as the source has it, if they are the ones that we write: all but `\u` and `\/`.
    pub(super) fn as_escaped(&self, text: &str) -> Option<&'a str> {
        let rest = self.source.get(text.as_ptr().addr().checked_sub(self.copy + 1)?..)?;
        let needs_escape = |byte: u8| (byte < 0x20) | (byte == b'"') | (byte == b'\\');
        let count = |bytes: &[u8]| {
            usize::from(bytes.iter().fold(0, |count, &byte| count + u8::from(needs_escape(byte))))
        };
        let escapes: usize = text.as_bytes().chunks(128).map(count).sum();
        let json = rest.get(..text.len() + escapes + 2)?;
        let pairs = json.bytes().zip(json.as_bytes()[1..].iter().copied());
        let is_respelled = pairs.fold(false, |found, (first, second)| {
            found | ((first == b'\\') & ((second == b'u') | (second == b'/')))
        });
        (!is_respelled).then_some(json)
    }

    /// The text of the number at a node. Numbers lie on the tape in the order of their tokens.
    pub(super) fn number_text(&self, node: usize) -> &str {
        if let Ok(found) = self.built_numbers.binary_search_by_key(&node, |&(node, _)| node) {
            return self.built_numbers[found].1;
        }
        if self.source.is_empty() {
            let spell = |(position, node): (usize, &Node<'_>)| match node {
                Node::Static(StaticNode::U64(number)) => Some((position, number.to_string())),
                Node::Static(StaticNode::I64(number)) => Some((position, number.to_string())),
                _ => None,
            };
            let integers = self
                .built_integers
                .get_or_init(|| self.nodes.iter().enumerate().filter_map(spell).collect());
            return integers
                .binary_search_by_key(&node, |it| it.0)
                .map_or("0", |it| &integers[it].1);
        }
        let numbers = self.parsed_numbers.get_or_init(|| {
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
        if let Some(home) = &mut self.home {
            **home = Tape(std::mem::take(&mut self.nodes)).reset().0;
        }
    }
}
