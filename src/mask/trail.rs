//! The path of a walk through a value, with secrets kept out of it step by step.

use std::borrow::Cow;

use super::marked::Marked;
use super::masked::MaskedPath;
use super::masker::Masker;
use crate::embedded::Format;
use crate::json::Value;
use crate::path;

pub struct Trail(String);

impl Trail {
    /// Starts at `root`: nothing for a resource, `value` for an output.
    pub fn new(root: &'static str) -> Trail {
        Trail(String::with_capacity(128) + root)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn path(&self) -> MaskedPath {
        MaskedPath(self.0.clone())
    }

    /// The place to come [`back_to`](Trail::back_to) after a step.
    pub fn place(&self) -> usize {
        self.0.len()
    }

    pub fn back_to(&mut self, place: usize) {
        self.0.truncate(place);
    }

    pub fn push_key(&mut self, key: &str, masker: &Masker<'_>) {
        // The first step is an attribute's name. To hide `password` there would be to tell the password.
        let key = if self.0.is_empty() { Cow::Borrowed(key) } else { shown(key, masker) };
        path::push_key(&mut self.0, &key);
    }

    pub fn push_index(&mut self, index: usize) {
        path::push_index(&mut self.0, index);
    }

    pub fn push_label(&mut self, key: &'static str, label: &str, masker: &Masker<'_>) {
        path::push_label(&mut self.0, key, &shown(label, masker));
    }

    pub fn push_document(&mut self, format: Format) {
        self.0.push_str(format.step());
    }

    /// Spells a path that Terraform gives as an array. It stops at a marked value, whose keys
    /// are as secret as the rest of it.
    pub fn spell(
        path: Value<'_>,
        mut sides: [Option<Marked<'_>>; 2],
        masker: &Masker<'_>,
    ) -> MaskedPath {
        let mut trail = Trail::new("");
        for step in path.elements() {
            sides = sides.map(|side| side.filter(|side| side.holds_marks()));
            if sides.iter().flatten().any(|side| side.is_hidden()) {
                break;
            } else if let Some(key) = step.as_str() {
                trail.push_key(key, masker);
                sides = sides.map(|side| side?.get(key));
            } else if let Some(index) = step.as_index() {
                trail.push_index(index);
                sides = sides.map(|side| side?.elements().nth(index));
            } else {
                break;
            }
        }
        MaskedPath(trail.0)
    }

    /// Whether `--mask` names the path as it is spelled here.
    #[inline]
    pub fn is_masked(&self, masker: &Masker<'_>) -> bool {
        !self.0.is_empty() && masker.rules.paths.iter().any(|pattern| pattern.matches(&self.0))
    }
}

fn shown<'t>(text: &'t str, masker: &Masker<'_>) -> Cow<'t, str> {
    if masker.rules.reveal { Cow::Borrowed(text) } else { masker.without_copies(text) }
}
