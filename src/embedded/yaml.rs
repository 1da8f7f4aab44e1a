//! Rewrites a YAML mapping or sequence as JSON, so that one diff serves both.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, Tag};

use super::MAX_SIZE;
use crate::json::{MAX_DEPTH, Number, push_string};

/// `None` for a scalar, for what JSON cannot say (a collection as a key, a tag on a collection),
/// and past the limits. Several documents in one text become an array.
pub fn to_json(text: &str) -> Option<String> {
    let mut writer = Writer::default();
    writer.open(false, 0)?;
    for event in Parser::new_from_str(text) {
        writer.write(event.ok()?.0)?;
    }
    match writer.open.pop()?.items {
        0 => None,
        1 => Some(writer.json.split_off(1)),
        _ => Some(writer.json + "]"),
    }
}

/// What may be comments. A `#` inside a string is taken too, which does no harm where the
/// strings are known to be equal.
pub fn comments(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter_map(|line| {
        if line.starts_with('#') { Some(line) } else { line.find(" #").map(|at| &line[at + 1..]) }
    })
}

/// The unquoted scalars that are strings here and something else in YAML 1.1, which Kubernetes and
/// cloud-init read: `yes`, `0644`, `0x10`, `1:30`. To quote one is more than spelling.
pub fn disputed(text: &str) -> Vec<Cow<'_, str>> {
    let is_disputed = |text: &str| {
        ["y", "n", "yes", "no", "on", "off"].iter().any(|word| word.eq_ignore_ascii_case(text))
            || (text.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit())
                && Number::from_text(text).is_none())
    };
    let scalars =
        Parser::new_from_str(text).map_while(Result::ok).filter_map(
            move |(event, _)| match event {
                Event::Scalar(text, ScalarStyle::Plain, ..) if is_disputed(&text) => Some(text),
                _ => None,
            },
        );
    let mut scalars: Vec<Cow<'_, str>> = scalars.collect();
    scalars.sort_unstable();
    scalars
}

#[derive(Default)]
struct Writer {
    json: String,
    /// The stream of documents, then each collection that has not ended yet.
    open: Vec<Collection>,
    /// Where in `json` the value of each anchor lies.
    anchors: HashMap<usize, Range<usize>>,
}

struct Collection {
    is_mapping: bool,
    /// Keys and values count alike.
    items: usize,
    anchor: usize,
    start: usize,
}

impl Writer {
    fn write(&mut self, event: Event<'_>) -> Option<()> {
        match event {
            // An empty document, as between two `---`.
            Event::Scalar(text, ..) if self.open.len() == 1 => {
                return matches!(&*text, "" | "~").then_some(());
            }
            Event::Scalar(text, style, anchor, tag) => {
                let is_key = self.start_item()?;
                let start = self.json.len();
                self.scalar(&text, style == ScalarStyle::Plain && !is_key, tag.as_deref());
                self.anchor(anchor, start);
            }
            Event::Alias(anchor) => {
                self.start_value()?;
                self.json.extend_from_within(self.anchors.get(&anchor)?.clone());
            }
            Event::MappingStart(anchor, None) => self.open(true, anchor)?,
            Event::SequenceStart(anchor, None) => self.open(false, anchor)?,
            Event::MappingStart(..) | Event::SequenceStart(..) => return None,
            Event::MappingEnd | Event::SequenceEnd => {
                let collection = self.open.pop()?;
                self.json.push(if collection.is_mapping { '}' } else { ']' });
                self.anchor(collection.anchor, collection.start);
            }
            _ => {}
        }
        (self.json.len() <= MAX_SIZE && self.open.len() <= MAX_DEPTH).then_some(())
    }

    fn open(&mut self, is_mapping: bool, anchor: usize) -> Option<()> {
        if !self.open.is_empty() {
            self.start_value()?;
        }
        self.open.push(Collection { is_mapping, items: 0, anchor, start: self.json.len() });
        self.json.push(if is_mapping { '{' } else { '[' });
        Some(())
    }

    fn scalar(&mut self, text: &str, typed: bool, tag: Option<&Tag>) {
        match (text, tag) {
            // `!Ref a` and `!Sub a` are different values.
            (_, Some(tag)) => push_string(&mut self.json, &format!("{tag} {text}")),
            ("" | "~" | "null" | "Null" | "NULL", _) if typed => self.json.push_str("null"),
            ("true" | "True" | "TRUE", _) if typed => self.json.push_str("true"),
            ("false" | "False" | "FALSE", _) if typed => self.json.push_str("false"),
            _ if typed && Number::from_text(text).is_some() => self.json.push_str(text),
            _ => push_string(&mut self.json, text),
        }
    }

    /// Writes what comes before an item, and says whether the item is a key.
    fn start_item(&mut self) -> Option<bool> {
        let parent = self.open.last_mut()?;
        let is_key = parent.is_mapping && parent.items.is_multiple_of(2);
        if parent.items > 0 {
            self.json.push(if parent.is_mapping && !is_key { ':' } else { ',' });
        }
        parent.items += 1;
        Some(is_key)
    }

    fn start_value(&mut self) -> Option<()> {
        (!self.start_item()?).then_some(())
    }

    fn anchor(&mut self, anchor: usize, start: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, start..self.json.len());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::to_json;

    #[test]
    fn scalars_keep_their_type_and_digits() {
        let json = to_json("a: 1.10\nb: '1'\n2: [~, yes, true, 007]\nc: !Ref x\n").unwrap();
        assert_eq!(json, r#"{"a":1.10,"b":"1","2":[null,"yes",true,"007"],"c":"!Ref x"}"#);
    }

    #[test]
    fn aliases_expand_and_documents_become_an_array() {
        assert_eq!(to_json("a: &x [1]\nb: *x\n").unwrap(), r#"{"a":[1],"b":[1]}"#);
        assert_eq!(to_json("---\na: 1\n---\n---\n- b\n").unwrap(), r#"[{"a":1},["b"]]"#);
    }

    #[test]
    fn other_text_is_no_document() {
        for text in ["a\nb\n", "#!/bin/sh\n", "? [a]\n: b\n", "a: &x [*x]\n", "a: [\n"] {
            assert_eq!(to_json(text), None, "{text}");
        }
    }
}
