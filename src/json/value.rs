//! A cursor into a parsed entry. It has no `Debug` or `Display`: what it points at may be a secret.
//!
//! Members always come in the order of their keys, and the last of a repeated key wins, so that
//! nothing above this file can depend on how an object was written.

use std::cmp::{Ordering, Reverse};
use std::hash::{Hash, Hasher};
use std::ops::Range;

use simd_json::{Node, StaticNode};

use super::document::Document;
use super::extent::length;
use super::number::Number;

#[derive(Clone, Copy)]
pub struct Value<'a> {
    /// Its own node, then all those below it.
    pub(super) tape: &'a [Node<'a>],
    document: &'a Document<'a>,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub enum Kind<'a> {
    Null,
    Bool(bool),
    Number(Number<'a>),
    String(&'a str),
    Array,
    Object,
}

impl Document<'_> {
    pub fn root(&self) -> Value<'_> {
        Value { tape: &self.nodes, document: self }
    }
}

impl<'a> Value<'a> {
    #[inline]
    fn node(self) -> &'a Node<'a> {
        self.tape.first().unwrap_or(&Node::Static(StaticNode::Null))
    }

    /// The numbers, within the entry, of this value's node and of all those below it.
    #[inline]
    pub fn nodes(self) -> Range<usize> {
        let start = (self.tape.as_ptr().addr() - self.document.nodes.as_ptr().addr())
            / size_of::<Node<'_>>();
        start..start + self.tape.len()
    }

    /// The value whose node lies `distance` after this one's.
    #[inline]
    pub fn at(self, distance: usize) -> Value<'a> {
        let rest = self.tape.get(distance..).unwrap_or_default();
        Children { rest, document: self.document }.next().unwrap_or(Value { tape: &[], ..self })
    }

    /// The text of the whole entry that this value was parsed from, if it was parsed.
    pub fn source(self) -> &'a str {
        self.document.source
    }

    #[inline]
    pub fn kind(self) -> Kind<'a> {
        match *self.node() {
            Node::String(text) => Kind::String(text),
            Node::Object { .. } => Kind::Object,
            Node::Array { .. } => Kind::Array,
            Node::Static(StaticNode::Null) => Kind::Null,
            Node::Static(StaticNode::Bool(flag)) => Kind::Bool(flag),
            Node::Static(StaticNode::U64(number)) if number <= i64::MAX.cast_unsigned() => {
                Kind::Number(Number::Integer(number.cast_signed()))
            }
            Node::Static(StaticNode::I64(number)) if number != 0 => {
                Kind::Number(Number::Integer(number))
            }
            Node::Static(_) => {
                Kind::Number(Number::Text(self.document.number_text(self.nodes().start)))
            }
        }
    }

    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        match *self.node() {
            Node::String(text) => Some(text),
            _ => None,
        }
    }

    /// Copies a string or a key of this value's entry from the input, if it has no escape there.
    #[inline(always)]
    pub fn push_unescaped(self, out: &mut String, text: &str) -> bool {
        self.document.push_unescaped(out, text)
    }

    pub(super) fn as_escaped(self, text: &str) -> Option<&'a str> {
        self.document.as_escaped(text)
    }

    /// A string, or a number as it is spelled.
    pub fn scalar_text(self) -> Option<&'a str> {
        match self.kind() {
            Kind::String(text) => Some(text),
            Kind::Number(_) => Some(self.document.number_text(self.nodes().start)),
            _ => None,
        }
    }

    /// Like [`Value::scalar_text`], and quicker for an integer, which is spelled into `digits`.
    #[inline]
    pub fn scalar_text_in<'t>(self, digits: &'t mut itoa::Buffer) -> Option<&'t str>
    where
        'a: 't,
    {
        match self.kind() {
            Kind::Number(Number::Integer(number)) => Some(digits.format(number)),
            _ => self.scalar_text(),
        }
    }

    /// A string that is not empty.
    pub fn as_name(self) -> Option<&'a str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    pub fn as_index(self) -> Option<usize> {
        match self.kind() {
            Kind::Number(Number::Integer(number)) => number.try_into().ok(),
            _ => None,
        }
    }

    #[inline]
    pub fn is_null(self) -> bool {
        matches!(self.node(), Node::Static(StaticNode::Null))
    }

    #[inline]
    pub fn is_true(self) -> bool {
        matches!(self.node(), Node::Static(StaticNode::Bool(true)))
    }

    #[inline]
    pub fn is_object(self) -> bool {
        matches!(self.node(), Node::Object { .. })
    }

    #[inline]
    pub fn is_array(self) -> bool {
        matches!(self.node(), Node::Array { .. })
    }

    /// `null`, `""`, `[]` or `{}`: what providers use interchangeably for "not set".
    #[inline]
    pub fn is_blank(self) -> bool {
        match *self.node() {
            Node::String(text) => text.is_empty(),
            Node::Object { len, .. } | Node::Array { len, .. } => len == 0,
            Node::Static(value) => matches!(value, StaticNode::Null),
        }
    }

    /// How many elements or members were written, repeated keys included.
    #[inline]
    pub fn width(self) -> usize {
        match *self.node() {
            Node::Object { len, .. } | Node::Array { len, .. } => len,
            _ => 0,
        }
    }

    /// Whether the parts of a mask such as `after_unknown` can be placed on this value's.
    pub fn is_shaped_like(self, mask: Value<'_>) -> bool {
        mask.is_object() && (self.is_null() || self.is_object())
            || mask.is_array() && self.is_array() && self.width() >= mask.width()
    }

    /// Whether this value or any below it is `true`.
    #[inline]
    pub fn holds_true(self) -> bool {
        self.tape.iter().any(|node| matches!(node, Node::Static(StaticNode::Bool(true))))
    }

    /// Whether this value or any below it is an array of several elements.
    #[inline]
    pub fn holds_a_long_array(self) -> bool {
        self.tape.iter().any(|node| matches!(node, Node::Array { len: 2.., .. }))
    }

    /// This value, and every value and key below it.
    #[inline]
    pub fn descendants(self) -> impl Iterator<Item = Value<'a>> {
        (0..self.tape.len()).filter_map(move |at| {
            Children { rest: &self.tape[at..], document: self.document }.next()
        })
    }

    /// Whether any string or key at any depth passes `test`.
    #[inline]
    pub fn holds_string(self, mut test: impl FnMut(&'a str) -> bool) -> bool {
        self.tape.iter().any(|node| matches!(node, Node::String(text) if test(text)))
    }

    /// Some bytes that hold all the strings and keys below this value, if it was parsed or decoded.
    pub fn bytes_of_strings(self) -> Option<&'a [u8]> {
        let Document { source, copy, encoded, .. } = self.document;
        if source.is_empty() {
            return Some(*encoded).filter(|bytes| !bytes.is_empty());
        }
        let quote = |node: &Node<'_>| match node {
            Node::String(text) => Some(text.as_ptr().addr().wrapping_sub(copy + 1)),
            _ => None,
        };
        let Some(first) = self.tape.iter().find_map(quote) else { return Some(&[]) };
        let last = self.tape.iter().rev().find_map(quote)?;
        source.as_bytes().get(first..last + length(source.as_bytes().get(last..)?)?)
    }

    /// Whether some object below this value has two members, and a first key that passes `test`.
    #[inline]
    pub fn holds_a_pair(self, test: impl Fn(&str) -> bool) -> bool {
        self.tape.windows(2).skip(1).any(
            |pair| matches!(pair, [Node::Object { len: 2, .. }, Node::String(key)] if test(key)),
        )
    }

    pub fn get(self, key: &str) -> Option<Value<'a>> {
        let mut named = self.written_members().filter(|(name, _)| *name == key);
        if self.document.is_sorted { named.next() } else { named.last() }.map(|(_, value)| value)
    }

    /// Several members, in one pass. One that is `null` counts as missing.
    #[inline(always)]
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Option<Value<'a>>; N] {
        let mut found = [None; N];
        for (name, value) in self.written_members() {
            // One test of its length rules out most names.
            let lengths = keys.iter().fold(0_u64, |lengths, key| lengths | 1 << (key.len() % 64));
            if lengths >> (name.len() % 64) & 1 == 1
                && let Some(slot) = keys.iter().position(|key| *key == name)
            {
                found[slot] = Some(value).filter(|value| !value.is_null());
            }
        }
        found
    }

    /// An array's elements; nothing for any other value.
    pub fn elements(self) -> impl Iterator<Item = Value<'a>> + Clone {
        self.children(self.is_array())
    }

    /// An object's members as they were written, for a walk that does not depend on their order.
    #[inline]
    pub fn written_members(self) -> WrittenMembers<'a> {
        WrittenMembers(self.children(self.is_object()))
    }

    /// An object's members in the order of their keys; nothing for any other value.
    #[inline(always)]
    pub fn members(self) -> Members<'a> {
        let mut members = Members { written: self.written_members(), sorted: None };
        if !self.document.is_sorted && self.width() > 1 && !is_in_order(members.written.0.rest) {
            members.sorted = Some(self.sorted_members());
            members.turn();
        }
        members
    }

    /// The tape from each member on, the last in order first.
    #[cold]
    #[expect(clippy::box_collection, reason = "it keeps the usual, sorted case small")]
    fn sorted_members(self) -> Box<Vec<&'a [Node<'a>]>> {
        let mut written = self.written_members();
        let mut members =
            Vec::from_iter(std::iter::from_fn(|| Some((written.0.rest, written.next()?.0))));
        members.sort_unstable_by_key(|&(rest, key)| (Reverse(key), rest.len()));
        members.dedup_by_key(|(_, key)| *key);
        Box::new(members.into_iter().map(|(rest, _)| rest).collect())
    }

    #[inline]
    fn children(self, any: bool) -> Children<'a> {
        Children {
            rest: self.tape.get(1..).filter(|_| any).unwrap_or_default(),
            document: self.document,
        }
    }

    /// Whether the two mean the same, however their keys are ordered and their numbers spelled.
    pub fn equals(self, other: Value<'_>) -> bool {
        match (self.kind(), other.kind()) {
            (Kind::Array, Kind::Array) => {
                self.width() == other.width()
                    && self.elements().zip(other.elements()).all(|(a, b)| a.equals(b))
            }
            (Kind::Object, Kind::Object) => join([Some(self), Some(other)])
                .all(|(_, sides)| matches!(sides, [Some(a), Some(b)] if a.equals(b))),
            (a, b) => a == b,
        }
    }

    /// A quick test that may miss what [`Value::equals`] finds: the same nodes in the same order.
    #[inline]
    pub fn is_identical(self, other: Value<'_>) -> bool {
        let (ours, theirs) = (self.tape, other.tape);
        ours.len() == theirs.len()
            && ours.iter().zip(theirs).all(|pair| match pair {
                (Node::String(a), Node::String(b)) => a == b,
                (Node::Static(StaticNode::F64(_)), _) => false,
                (a, b) => a == b,
            })
    }

    /// Hashes equal values alike. With `ignore_blanks`, also those that differ only in blanks.
    pub fn hash(self, ignore_blanks: bool, state: &mut impl Hasher) {
        if ignore_blanks && self.is_blank() {
            return Kind::Null.hash(state);
        }
        self.kind().hash(state);
        for (key, value) in self.members().filter(|(_, value)| !(ignore_blanks && value.is_blank()))
        {
            key.hash(state);
            value.hash(ignore_blanks, state);
        }
        self.elements().for_each(|element| element.hash(ignore_blanks, state));
        state.write_u8(0xff);
    }
}

/// Whether the keys of these members rise, so that none is repeated either.
fn is_in_order(members: &[Node<'_>]) -> bool {
    let (mut position, mut last) = (0, None);
    while let Some([Node::String(key), value]) = members.get(position..position + 2) {
        if last.replace(key.as_bytes()).is_some_and(|last| !sorts_before(last, key.as_bytes())) {
            return false;
        }
        position += 2 + nodes_below(value);
    }
    true
}

#[inline(always)]
fn nodes_below(node: &Node<'_>) -> usize {
    if let Node::Object { count, .. } | Node::Array { count, .. } = node { *count } else { 0 }
}

/// Compares keys without a call, which would cost more than the few bytes that tell most apart.
#[inline(always)]
pub fn order(a: &str, b: &str) -> Ordering {
    order_of_bytes(a.as_bytes(), b.as_bytes())
}

/// Whether key `a` comes before key `b`. Their first bytes settle that for most neighbours.
#[inline(always)]
pub(super) fn sorts_before(a: &[u8], b: &[u8]) -> bool {
    a.first() < b.first() || order_of_bytes(a, b).is_lt()
}

#[inline(always)]
fn order_of_bytes(a: &[u8], b: &[u8]) -> Ordering {
    let common = a.len().min(b.len());
    let (left, right) = (&a[..common], &b[..common]);
    let ends = |bytes: &[u8]| {
        let [first, last] =
            [bytes.first_chunk()?, bytes.last_chunk()?].map(|it| u32::from_be_bytes(*it));
        Some(u64::from(first) << 32 | u64::from(last))
    };
    // The last word overlaps the one before it, which is equal by then.
    let start = if let (Some(left_end), Some(right_end)) = (left.last_chunk(), right.last_chunk()) {
        let mut words = left.as_chunks().0.iter().zip(right.as_chunks().0);
        let (left, right) =
            words.find(|(left, right)| left != right).unwrap_or((left_end, right_end));
        u64::from_be_bytes(*left).cmp(&u64::from_be_bytes(*right))
    } else if let (Some(left), Some(right)) = (ends(left), ends(right)) {
        left.cmp(&right)
    } else {
        left.iter().cmp(right)
    };
    start.then(a.len().cmp(&b.len()))
}

#[derive(Clone)]
struct Children<'a> {
    rest: &'a [Node<'a>],
    document: &'a Document<'a>,
}

impl<'a> Iterator for Children<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        let below = nodes_below(self.rest.first()?);
        Some(Value { tape: self.rest.split_off(..=below)?, document: self.document })
    }
}

#[derive(Clone)]
pub struct WrittenMembers<'a>(Children<'a>);

impl<'a> Iterator for WrittenMembers<'a> {
    type Item = (&'a str, Value<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Node::String(key) = self.0.rest.split_off_first()? else { return None };
        Some((key, self.0.next()?))
    }
}

/// Terraform writes its keys in order, so there is rarely anything to sort.
pub struct Members<'a> {
    /// It stands at the next member.
    written: WrittenMembers<'a>,
    /// If they are out of order, where each of the later ones stands.
    #[expect(clippy::box_collection, reason = "it keeps the usual, sorted case small")]
    sorted: Option<Box<Vec<&'a [Node<'a>]>>>,
}

impl<'a> Members<'a> {
    #[inline(always)]
    fn next_key(&self) -> Option<&'a str> {
        if let [Node::String(key), ..] = self.written.0.rest { Some(key) } else { None }
    }

    #[inline(always)]
    fn turn(&mut self) {
        if let Some(sorted) = &mut self.sorted {
            self.written.0.rest = sorted.pop().unwrap_or_default();
        }
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Value<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let member = self.written.next();
        self.turn();
        member
    }
}

/// Every key of some objects, in order, with what each of them holds there.
#[inline(always)]
pub fn join<'a, const N: usize>(objects: [Option<Value<'a>>; N]) -> Join<'a, N> {
    let mut sides = [const { None }; N];
    for (side, object) in sides.iter_mut().zip(objects) {
        if let Some(object) = object {
            *side = Some(object.members());
        }
    }
    Join(sides)
}

pub struct Join<'a, const N: usize>([Option<Members<'a>>; N]);

impl<'a, const N: usize> Iterator for Join<'a, N> {
    type Item = (&'a str, [Option<Value<'a>>; N]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // The least key, and one bit for each side that has it.
        let (mut least, mut sides) = (None, 0);
        for side in 0..N {
            let Some(key) = self.0[side].as_ref().and_then(Members::next_key) else { continue };
            match least.map_or(Ordering::Less, |least| order(key, least)) {
                Ordering::Less => (least, sides) = (Some(key), 1 << side),
                Ordering::Equal => sides |= 1 << side,
                Ordering::Greater => {}
            }
        }
        let mut values = [None; N];
        for (side, value) in values.iter_mut().enumerate() {
            if let (1, Some(members)) = (sides >> side & 1, &mut self.0[side]) {
                *value = members.next().map(|(_, value)| value);
            }
        }
        Some((least?, values))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_are_ordered_as_their_bytes_are() {
        let keys = (0..20).flat_map(|length| {
            (0..=length).map(move |odd| {
                String::from_iter((0..length).map(|at| if at == odd { 'b' } else { 'a' }))
            })
        });
        for (a, b) in keys.clone().flat_map(|a| keys.clone().map(move |b| (a.clone(), b))) {
            assert_eq!(super::order(&a, &b), a.cmp(&b), "{a} {b}");
        }
    }
}
