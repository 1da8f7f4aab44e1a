//! Puts a value on the tape where it lies, if it is spelled as Terraform spells most values of a plan:
//! with no white space, no escape, no fraction, and its keys in order.
//!
//! Such text needs no copy and no index of its tokens, which are half of simd-json's time on a value
//! of this size. Any other text is left to simd-json, and so is every error.

use simd_json::{Node, StaticNode};

use super::bytes::next_escaped;
use super::value::sorts_before;

/// Deeper values are left to simd-json, which knows the limit.
const MAX_DEPTH: usize = 32;
/// Any integer of this many digits fits in a node.
const MAX_DIGITS: usize = 18;

/// Fills the empty `nodes`, and `numbers` with the offset of each number. `None` for any other spelling.
pub(super) fn fill_tape<'a>(
    text: &'a str,
    nodes: &mut Vec<Node<'a>>,
    numbers: &mut Vec<u32>,
) -> Option<()> {
    (u32::try_from(text.len()).is_ok() && memchr::memchr(b'\\', text.as_bytes()).is_none())
        .then_some(())?;
    (InPlace { text, nodes, numbers }.value(0, 0)? == text.len()).then_some(())
}

/// Each method takes the offset of its part, and gives the offset after it.
struct InPlace<'a, 't> {
    text: &'a str,
    nodes: &'t mut Vec<Node<'a>>,
    numbers: &'t mut Vec<u32>,
}

impl<'a> InPlace<'a, '_> {
    #[inline(always)]
    fn value(&mut self, at: usize, depth: usize) -> Option<usize> {
        let rest = self.text.as_bytes().get(at..)?;
        let (node, length) = match rest.first()? {
            b'"' => self.string(at).map(|text| (Node::String(text), text.len() + 2))?,
            b'n' if rest.starts_with(b"null") => (Node::Static(StaticNode::Null), 4),
            b't' if rest.starts_with(b"true") => (Node::Static(StaticNode::Bool(true)), 4),
            b'f' if rest.starts_with(b"false") => (Node::Static(StaticNode::Bool(false)), 5),
            b'[' if rest.starts_with(b"[]") => (Node::Array { len: 0, count: 0 }, 2),
            b'{' if rest.starts_with(b"{}") => (Node::Object { len: 0, count: 0 }, 2),
            b'[' if depth < MAX_DEPTH => return self.array(at, depth),
            b'{' if depth < MAX_DEPTH => return self.object(at, depth),
            _ => return self.integer(at),
        };
        self.nodes.push(node);
        Some(at + length)
    }

    #[inline(always)]
    fn string(&self, quote: usize) -> Option<&'a str> {
        let inside = self.text.as_bytes().get(quote + 1..)?;
        let length = next_escaped(inside).filter(|&length| inside.get(length) == Some(&b'"'))?;
        self.text.get(quote + 1..quote + 1 + length)
    }

    fn integer(&mut self, at: usize) -> Option<usize> {
        let rest = self.text.as_bytes().get(at..)?;
        let digits =
            &rest[..rest.iter().take(MAX_DIGITS).take_while(|it| it.is_ascii_digit()).count()];
        matches!(digits, [_] | [b'1'..=b'9', ..]).then_some(())?;
        let number = digits.iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'));
        self.nodes.push(Node::Static(StaticNode::U64(number)));
        self.numbers.push(at as u32);
        Some(at + digits.len())
    }

    fn array(&mut self, mut at: usize, depth: usize) -> Option<usize> {
        let (bytes, start, mut len) = (self.text.as_bytes(), self.nodes.len(), 0);
        self.nodes.push(Node::Static(StaticNode::Null));
        loop {
            (at, len) = (self.value(at + 1, depth + 1)?, len + 1);
            if bytes.get(at) != Some(&b',') {
                self.nodes[start] = Node::Array { len, count: self.nodes.len() - start - 1 };
                return (bytes.get(at) == Some(&b']')).then_some(at + 1);
            }
        }
    }

    fn object(&mut self, mut at: usize, depth: usize) -> Option<usize> {
        let (bytes, start, mut len) = (self.text.as_bytes(), self.nodes.len(), 0);
        let mut previous = "";
        self.nodes.push(Node::Static(StaticNode::Null));
        loop {
            let key = self.string(at + 1).filter(|_| bytes.get(at + 1) == Some(&b'"'))?;
            at += key.len() + 3;
            (bytes.get(at) == Some(&b':') && sorts_before(previous.as_bytes(), key.as_bytes()))
                .then_some(())?;
            self.nodes.push(Node::String(key));
            (at, len, previous) = (self.value(at + 1, depth + 1)?, len + 1, key);
            if bytes.get(at) != Some(&b',') {
                self.nodes[start] = Node::Object { len, count: self.nodes.len() - start - 1 };
                return (bytes.get(at) == Some(&b'}')).then_some(at + 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::{Parser, json_of};

    const USUAL: &str = r#"{"a":[0,12,{"b":null,"c":{}}],"ab":"é {","b":[true,false,[],""],"c":{"k.1":999999999999999999},"d":"a text that is longer than a vector"}"#;

    fn tape(text: &str) -> Option<Vec<Node<'_>>> {
        let mut nodes = Vec::new();
        fill_tape(text, &mut nodes, &mut Vec::new()).map(|()| nodes)
    }

    #[test]
    fn whatever_is_put_on_the_tape_is_what_simd_json_would_put_there() {
        let (mut random, mut filled) = (fastrand::Rng::with_seed(8), 0);
        for round in 0..20_000 {
            let mut text = Vec::from_iter(USUAL.chars());
            for _ in 0..round % 3 {
                let at = random.usize(..text.len());
                let other = char::from(*random.choice(b"\"\\{}[],: \n019-.eaz").unwrap());
                match random.usize(..3) {
                    0 => text[at] = other,
                    1 => text.insert(at, other),
                    _ => _ = text.remove(at),
                }
            }
            let text = String::from_iter(text);
            let Some(ours) = tape(&text) else {
                assert_ne!(text, USUAL);
                continue;
            };
            let mut copy = text.clone().into_bytes();
            assert!(ours == simd_json::to_tape(&mut copy).expect(&text).0, "{text}");
            // The writer sorts keys that are not known to be in order, and the space leaves this text to simd-json.
            let written = |text: &str| json_of(Parser::default().parse_text(text).unwrap().root());
            assert_eq!(written(&text), written(&format!(" {text}")));
            filled += usize::from(text != USUAL);
        }
        assert!(filled > 1000, "{filled}");
    }

    #[test]
    fn any_other_spelling_is_left_to_simd_json() {
        let deep = "[".repeat(MAX_DEPTH + 2) + &"]".repeat(MAX_DEPTH + 2);
        #[rustfmt::skip]
        let others = [
            r#"{"b":1,"a":2}"#, r#"{"a":1,"a":2}"#, r#"["\""]"#, "[1, 2]", "[1.0]", "[-1]", "[01]", "[1e3]",
            "[18446744073709551616]", "[1]]", "[1,]", "[\"\n\"]", "", &deep,
        ];
        assert_eq!(others.into_iter().find(|text| tape(text).is_some()), None);
    }

    #[test]
    fn a_number_keeps_its_text() {
        let mut parser = Parser::default();
        let document = parser.parse_text(r#"[7,"8",[0,90]]"#).unwrap();
        let texts = document.root().descendants().filter_map(|it| it.scalar_text());
        assert_eq!(Vec::from_iter(texts), ["7", "8", "0", "90"]);
    }
}
