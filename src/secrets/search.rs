//! Finds the values that `--mask` names, embedded documents included.

use memchr::memmem;

use crate::embedded::{Budget, Format, MAX_NESTING};
use crate::json::Value;
use crate::pairing::name_by;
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
    budget: &Budget,
    mark: &mut dyn FnMut(Value<'_>, Found),
) {
    // Most values can be ruled out by their text, unless an escape or base64 may disguise a word.
    let text = root.source().as_bytes();
    let may_hold =
        |word: &str| path.contains(word) || memmem::find(text, word.as_bytes()).is_some();
    let is_disguised = || {
        text.is_empty()
            || memmem::find_iter(text, br"\u00")
                .any(|at| matches!(text.get(at + 4), Some(b'4'..=b'7')))
            || root.descendants().filter_map(Value::as_str).any(Format::may_hide_words)
    };
    // A pattern that starts with an attribute's name rules out the others at once.
    let is_narrow =
        || path.is_empty() && !patterns.iter().any(|pattern| pattern.may_match_below("\0"));
    if is_narrow() || patterns.iter().any(|pattern| may_hold(pattern.word())) || is_disguised() {
        let spellings = (1 << (LABEL_KEYS.len() + 1)) - 1;
        Search { patterns, budget, path: path.to_owned(), documents: 0 }
            .below(root, spellings, mark);
    }
}

struct Search<'p> {
    patterns: &'p [Pattern],
    budget: &'p Budget,
    path: String,
    documents: usize,
}

impl Search<'_> {
    /// A pattern may name an element by any label or by its index, whichever a row would use.
    /// `spellings` has a bit for each label key to prefer, and a last one for indexes.
    fn below(&mut self, value: Value<'_>, spellings: u8, mark: &mut dyn FnMut(Value<'_>, Found)) {
        let length = self.path.len();
        if !self.patterns.iter().any(|pattern| pattern.may_match_below(&self.path)) {
            return;
        }
        if length > 0 && self.patterns.iter().any(|pattern| pattern.matches(&self.path)) {
            return mark(value, Found::Itself);
        }
        for (key, member) in value.written_members() {
            // The flat keys of an old state are paths themselves.
            if length == 0
                && self
                    .patterns
                    .iter()
                    .any(|pattern| pattern.may_match_below(key) && pattern.covers(key))
            {
                mark(member, Found::Itself);
            }
            path::push_key(&mut self.path, key);
            self.below(member, spellings, mark);
            self.path.truncate(length);
        }
        for (index, element) in value.elements().enumerate() {
            let names = LABEL_KEYS.map(|key| Some(name_by(key, element)?.0));
            let fallback = names.iter().position(Option::is_some).unwrap_or(names.len());
            // Spellings that write this step alike go on together.
            let mut groups = [0; LABEL_KEYS.len() + 1];
            for bit in 0..groups.len() {
                groups[if names.get(bit) == Some(&None) { fallback } else { bit }] |=
                    spellings & 1 << bit;
            }
            for (bit, group) in groups.into_iter().enumerate().filter(|&(_, group)| group != 0) {
                match names.get(bit) {
                    Some(Some(name)) => path::push_label(&mut self.path, LABEL_KEYS[bit], name),
                    _ => path::push_index(&mut self.path, index),
                }
                self.below(element, group, mark);
                self.path.truncate(length);
            }
        }
        let Some(text) = value.as_str().filter(|_| self.documents < MAX_NESTING) else { return };
        self.documents += 1;
        for format in Format::ALL.into_iter().filter(|format| format.may_hold(text)) {
            self.path.push_str(format.step());
            let opened = format.open(text, self.budget, |document| {
                self.below(document, spellings, &mut |_, _| mark(value, Found::Inside));
                Some(())
            });
            // What is too large to look into may hold a match.
            if opened.is_none() && self.budget.is_exceeded() {
                mark(value, Found::Inside);
            }
            self.path.truncate(length);
        }
        self.documents -= 1;
    }
}
