//! One output of a state, with its real value: what can be made of it.

use crate::input::stream::Origin;
use crate::json::Value;
use crate::mask::{Marks, Masked, Masker, Rules};
use crate::path::Step;
use crate::row::Output;

pub struct StoredOutput<'a> {
    pub name: &'a str,
    pub(crate) origin: &'a Origin,
    pub(crate) marks: Marks<'a>,
    value_type: Option<Value<'a>>,
    rules: &'a Rules,
}

impl<'a> StoredOutput<'a> {
    pub(super) fn new(
        name: &'a str,
        stored: Value<'a>,
        origin: &'a Origin,
        rules: &'a Rules,
    ) -> StoredOutput<'a> {
        let [value, value_type, sensitive] = stored.pick(["value", "type", "sensitive"]);
        // A state of version 1 has only the string.
        let mut marks = Marks::new(if stored.is_object() { value } else { Some(stored) });
        marks.flag_output(name, sensitive.is_some_and(Value::is_true), true);
        marks.guess("");
        marks.hide_matches_in_output(&rules.paths, name);
        StoredOutput { name, origin, marks, value_type, rules }
    }

    /// The output, or the part of it at `steps`.
    pub fn at(&self, steps: &[Step]) -> Option<Output> {
        let masker = Masker::new(self.rules, &[&self.marks]);
        let (value, sensitive) = match self.marks.root() {
            Some(root) => masker.look_up(root, steps)?,
            None => (Masked::NULL, false),
        };
        // An object's type lists its keys, which a mark covers too.
        let lists_keys = |value_type: &Value<'_>| value_type.descendants().any(Value::is_object);
        let value_type = match self.value_type {
            Some(full) if sensitive && !self.rules.reveal && lists_keys(&full) => {
                full.elements().next()
            }
            value_type => value_type,
        };
        let value_type = Marks::new(value_type)
            .root()
            .map_or(Masked::NULL, |value_type| masker.show(value_type).0);
        let (file, document) = (self.origin.file.clone(), self.origin.document);
        Some(Output { file, document, name: self.name.to_owned(), value_type, sensitive, value })
    }
}
