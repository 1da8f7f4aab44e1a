//! Finds the values that `--mask` names, embedded documents included.

use crate::embedded::{Format, MAX_NESTING};
use crate::json::Value;
use crate::path::{self, LABEL_KEYS, Pattern};

pub enum Found {
    Itself,
    /// The value is a string, and the match lies in the document that it holds.
    Inside,
}

/// Calls `mark` with each match below `root`, which lies at `path`.
pub fn search(
    root: Value<'_>,
    path: &str,
    patterns: &[Pattern],
    mark: &mut dyn FnMut(Value<'_>, Found),
) {
    // An element can be named by its index or by any label.
    for label_key in LABEL_KEYS.map(Some).into_iter().chain([None]) {
        Search { patterns, label_key, path: path.to_owned(), documents: 0 }.below(root, mark);
    }
}

struct Search<'p> {
    patterns: &'p [Pattern],
    /// The label to prefer; none for indexes.
    label_key: Option<&'static str>,
    path: String,
    documents: usize,
}

impl Search<'_> {
    fn below(&mut self, value: Value<'_>, mark: &mut dyn FnMut(Value<'_>, Found)) {
        let length = self.path.len();
        if length > 0 && self.patterns.iter().any(|pattern| pattern.matches(&self.path)) {
            return mark(value, Found::Itself);
        }
        for (key, member) in value.members() {
            // The flat keys of an old state are paths themselves.
            if length == 0 && self.patterns.iter().any(|pattern| pattern.covers(key)) {
                mark(member, Found::Itself);
            }
            path::push_key(&mut self.path, key);
            self.below(member, mark);
            self.path.truncate(length);
        }
        for (index, element) in value.elements().enumerate() {
            let label = |key: &'static str| Some((key, element.get(key)?.as_str()?));
            match self
                .label_key
                .and_then(|first| label(first).or_else(|| LABEL_KEYS.into_iter().find_map(label)))
            {
                Some((key, label)) => path::push_label(&mut self.path, key, label),
                None => path::push_index(&mut self.path, index),
            }
            self.below(element, mark);
            self.path.truncate(length);
        }
        let Some(text) = value.as_str().filter(|_| self.documents < MAX_NESTING) else { return };
        self.documents += 1;
        for format in Format::ALL {
            self.path.push_str(format.step());
            format.open(text, |document| {
                self.below(document, &mut |_, _| mark(value, Found::Inside));
                Some(())
            });
            self.path.truncate(length);
        }
        self.documents -= 1;
    }
}
