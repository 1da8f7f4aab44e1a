//! Makes a document out of other values, and keeps a value beyond its entry, with no JSON in between.

use simd_json::{Node, StaticNode};

use super::document::Document;
use super::value::{Kind, Value};

impl<'a> Document<'a> {
    pub fn of_string(text: &'a str) -> Document<'a> {
        let mut document = Document::default();
        document.nodes.push(Node::String(text));
        document
    }

    /// Adds a copy of `value`, in which `choose` may put another value in the place of each child.
    /// What it has chosen is copied as it is.
    pub fn push_copy(&mut self, value: Value<'a>, choose: &dyn Fn(Value<'a>) -> Option<Value<'a>>) {
        let push = |document: &mut Self, child: Value<'a>| match choose(child) {
            Some(chosen) => document.push_copy(chosen, &|_| None),
            None => document.push_copy(child, choose),
        };
        match value.kind() {
            Kind::Array => self.push_container(false, value.elements(), push),
            Kind::Object => {
                self.push_container(true, value.members(), |document, (key, member)| {
                    document.nodes.push(Node::String(key));
                    push(document, member);
                })
            }
            Kind::Null => self.nodes.push(Node::Static(StaticNode::Null)),
            Kind::Bool(flag) => self.nodes.push(Node::Static(StaticNode::Bool(flag))),
            Kind::String(text) => self.nodes.push(Node::String(text)),
            Kind::Number(_) => self.push_number(value.scalar_text().unwrap_or_default()),
        }
    }

    /// Adds an object with copies of these members.
    pub fn push_object(&mut self, members: impl Iterator<Item = (&'a str, Value<'a>)>) {
        self.push_container(true, members, |document, (key, member)| {
            document.nodes.push(Node::String(key));
            document.push_copy(member, &|_| None);
        });
    }

    pub fn push_key(&mut self, key: &'a str) {
        self.nodes.push(Node::String(key));
    }

    /// Adds an object or an array. For each of its `items`, `push` adds a key and a value, or a value.
    pub fn push_container<T>(
        &mut self,
        is_object: bool,
        items: impl Iterator<Item = T>,
        mut push: impl FnMut(&mut Self, T),
    ) {
        let start = self.nodes.len();
        self.nodes.push(Node::Static(StaticNode::Null));
        let len = items.map(|item| push(self, item)).count();
        let count = self.nodes.len() - start - 1;
        self.nodes[start] =
            if is_object { Node::Object { len, count } } else { Node::Array { len, count } };
    }

    fn push_number(&mut self, text: &'a str) {
        self.built_numbers.push((self.nodes.len(), text));
        // Any float has the reader ask for the number's text.
        self.nodes.push(Node::Static(text.parse().map_or(StaticNode::F64(0.0), StaticNode::U64)));
    }
}

/// A value apart from its entry, in about the room that its JSON takes. Equal values that spell
/// their numbers alike are equal here.
#[derive(Default, PartialEq)]
pub struct OwnedValue {
    /// For each value and key: its length or width, and below that three bits for its kind.
    nodes: Vec<u32>,
    /// The strings, keys and numbers, end to end.
    texts: String,
}

impl OwnedValue {
    pub fn of(value: Value<'_>) -> OwnedValue {
        let mut owned =
            OwnedValue { nodes: Vec::with_capacity(value.nodes().len()), texts: String::new() };
        owned.push(value);
        owned.texts.shrink_to_fit();
        owned
    }

    fn push(&mut self, value: Value<'_>) {
        let text = value.scalar_text().unwrap_or_default();
        let (kind, length) = match value.kind() {
            Kind::Null => (0, 0),
            Kind::Bool(flag) => (1, usize::from(flag)),
            Kind::Number(_) => (2, text.len()),
            Kind::String(_) => (3, text.len()),
            Kind::Array => (4, value.width()),
            Kind::Object => (5, value.members().count()),
        };
        self.nodes.push((length as u32) << 3 | kind);
        self.texts.push_str(text);
        value.elements().for_each(|element| self.push(element));
        for (key, member) in value.members() {
            self.nodes.push((key.len() as u32) << 3 | 3);
            self.texts.push_str(key);
            self.push(member);
        }
    }

    pub fn to_document(&self) -> Document<'_> {
        let mut document = Document::default();
        document.nodes.reserve(self.nodes.len());
        restore(&mut document, &mut self.nodes.iter(), &mut self.texts.as_str());
        document
    }
}

fn restore<'a>(
    document: &mut Document<'a>,
    nodes: &mut std::slice::Iter<'_, u32>,
    texts: &mut &'a str,
) {
    let node = nodes.next().copied().unwrap_or_default();
    let (kind, length) = (node & 7, (node >> 3) as usize);
    match kind {
        0 => document.nodes.push(Node::Static(StaticNode::Null)),
        1 => document.nodes.push(Node::Static(StaticNode::Bool(length == 1))),
        2 | 3 => {
            let text;
            (text, *texts) = texts.split_at_checked(length).unwrap_or_default();
            if kind == 2 {
                document.push_number(text)
            } else {
                document.nodes.push(Node::String(text))
            }
        }
        _ => document.push_container(kind == 5, 0..length, |document, _| {
            // A member is a key and a value.
            (3..kind).for_each(|_| restore(document, nodes, texts));
        }),
    }
}
