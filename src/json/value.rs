//! A cursor into a parsed entry. It has no `Debug` or `Display`: what it points at may be a secret.
//!
//! Members always come in the order of their keys, and the last of a repeated key wins, so that
//! nothing above this file can depend on how an object was written.

use std::cmp::{Ordering, Reverse};
use std::hash::{Hash, Hasher};
use std::ops::Range;

use simd_json::{Node, StaticNode};

use super::document::Document;
use super::number::Number;

#[derive(Clone, Copy)]
pub struct Value<'a> {
    /// Its own node, then all those below it.
    tape: &'a [Node<'a>],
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

    /// Whether this value or any below it is `true`.
    #[inline]
    pub fn holds_true(self) -> bool {
        self.tape.iter().any(|node| matches!(node, Node::Static(StaticNode::Bool(true))))
    }

    /// This value, and every value and key below it.
    #[inline]
    pub fn descendants(self) -> impl Iterator<Item = Value<'a>> {
        (0..self.tape.len()).filter_map(move |at| {
            Children { rest: &self.tape[at..], document: self.document }.next()
        })
    }

    /// Whether some key at any depth may pass `test` and have a string as its value. It is quicker
    /// than a walk, for it takes any string that a string follows for a key.
    #[inline]
    pub fn may_name_a_string(self, test: impl Fn(&str) -> bool) -> bool {
        self.tape
            .windows(2)
            .any(|pair| matches!(pair, [Node::String(key), Node::String(_)] if test(key)))
    }

    /// Whether some object below this value has two members, and a first key that passes `test`.
    #[inline]
    pub fn holds_a_pair(self, test: impl Fn(&str) -> bool) -> bool {
        self.tape.windows(2).skip(1).any(
            |pair| matches!(pair, [Node::Object { len: 2, .. }, Node::String(key)] if test(key)),
        )
    }

    pub fn get(self, key: &str) -> Option<Value<'a>> {
        self.written_members().filter(|(name, _)| *name == key).last().map(|(_, value)| value)
    }

    /// Several members, in one pass. One that is `null` counts as missing.
    #[inline]
    pub fn pick<const N: usize>(self, keys: [&str; N]) -> [Option<Value<'a>>; N] {
        let mut found = [None; N];
        for (name, value) in self.written_members() {
            if let Some(slot) = keys.iter().position(|key| *key == name) {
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
    #[inline]
    pub fn members(self) -> Members<'a> {
        let written = self.written_members();
        if written.clone().is_sorted_by(|(a, _), (b, _)| order(a, b).is_lt()) {
            Members::Written(written)
        } else {
            self.sorted_members()
        }
    }

    #[cold]
    fn sorted_members(self) -> Members<'a> {
        let mut members: Vec<(&str, Value<'a>)> = self.written_members().collect();
        members.sort_unstable_by_key(|&(key, value)| (key, Reverse(value.tape.as_ptr())));
        members.dedup_by_key(|(key, _)| *key);
        Members::Sorted(members.into_iter())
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

/// Most neighbouring keys differ in their first bytes, which spares a call.
#[inline(always)]
fn order(a: &str, b: &str) -> Ordering {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let starts = match a.first_chunk().zip(b.first_chunk()) {
        Some((a, b)) => u64::from_be_bytes(*a).cmp(&u64::from_be_bytes(*b)),
        None => a.first().cmp(&b.first()),
    };
    starts.then_with(|| a.cmp(b))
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
        let below = match *self.rest.first()? {
            Node::Object { count, .. } | Node::Array { count, .. } => count,
            _ => 0,
        };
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
pub enum Members<'a> {
    Written(WrittenMembers<'a>),
    Sorted(std::vec::IntoIter<(&'a str, Value<'a>)>),
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Value<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match self {
            Members::Written(members) => members.next(),
            Members::Sorted(members) => members.next(),
        }
    }
}

/// Every key of some objects, in order, with what each of them holds there.
pub fn join<'a, const N: usize>(
    objects: [Option<Value<'a>>; N],
) -> impl Iterator<Item = (&'a str, [Option<Value<'a>>; N])> {
    let mut rests = objects.map(|object| object.map(Value::members));
    let mut heads: [_; N] = std::array::from_fn(|side| rests[side].as_mut()?.next());
    std::iter::from_fn(
        #[inline(always)]
        move || {
            // The least key, and one bit for each side that has it.
            let (mut least, mut sides) = (None, 0);
            for (side, head) in heads.iter().enumerate() {
                let Some((key, _)) = *head else { continue };
                match least.map_or(Ordering::Less, |least| order(key, least)) {
                    Ordering::Less => (least, sides) = (Some(key), 1 << side),
                    Ordering::Equal => sides |= 1 << side,
                    Ordering::Greater => {}
                }
            }
            let mut values = [None; N];
            for side in (0..N).filter(|side| sides >> side & 1 == 1) {
                let next = rests[side].as_mut().and_then(Members::next);
                values[side] = std::mem::replace(&mut heads[side], next).map(|(_, value)| value);
            }
            Some((least?, values))
        },
    )
}
