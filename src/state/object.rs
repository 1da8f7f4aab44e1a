//! One object of a state, with its real values: what can be made of it.

use super::repeats::Fingerprint;
use crate::diff::descend;
use crate::error::Result;
use crate::mask::{Marked, Marks, Masked, Masker, Rules};
use crate::path::{self, Step};
use crate::row::{Instance, Row};

/// How an object was stored.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// As a map of strings, by Terraform 0.11 or before.
    Flat,
    Raw,
    /// By `show -json`.
    Shown,
}

pub struct Object<'a> {
    /// All of the row but its `values`.
    pub instance: Instance,
    /// With only the marks that the state itself has.
    pub(crate) marks: Marks<'a>,
    pub(crate) form: Form,
    /// Of the resource that it is an instance of, if the reader looks for repeats.
    pub(crate) entry: Option<Fingerprint>,
    rules: &'a Rules,
}

impl<'a> Object<'a> {
    pub(super) fn new(
        instance: Instance,
        marks: Marks<'a>,
        form: Form,
        rules: &'a Rules,
    ) -> Object<'a> {
        Object { instance, marks, form, entry: None, rules }
    }

    /// Calls `look` with the values, if there are any, marked in full: a state's own marks may be missing.
    pub(crate) fn open<T>(
        &mut self,
        look: impl FnOnce(&Instance, Marked<'_>, &Masker<'_>) -> T,
    ) -> Option<T> {
        self.marks.guess(&self.instance.resource_type);
        self.marks.hide_matches(&self.rules.paths, "");
        self.marks.inherit(&self.instance.resource_type);
        Some(look(&self.instance, self.marks.root()?, &Masker::new(self.rules, &[&self.marks])))
    }

    /// The whole instance.
    pub(crate) fn show(mut self) -> Instance {
        let values = self.open(|_, values, masker| masker.show_attributes(values));
        Instance { values: values.unwrap_or(Masked::NULL), ..self.instance }
    }

    /// Calls `take` with the row of kind `instance`, or with one of kind `value` for each leaf.
    pub fn rows(
        mut self,
        per_leaf: bool,
        mut take: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        if !per_leaf {
            return take(&self.show().row());
        }
        let mut taken = Ok(());
        self.open(|instance, values, masker| {
            descend(values, masker, &mut |trail, value, opens| {
                if !opens && taken.is_ok() {
                    let (value, sensitive) = masker.show(value);
                    taken = take(&instance.value_row(&trail.path(), &value, sensitive));
                }
            });
        });
        taken
    }

    /// The value that `ADDRESS.PATH` names and whether it is secret, if it is in this object.
    pub fn get(mut self, wanted: &str) -> Option<(Masked, bool)> {
        let path = wanted
            .strip_prefix(&self.instance.address)
            .filter(|_| self.instance.deposed.is_none())?;
        let steps = match (path.strip_prefix('.'), path::parse(path)) {
            (Some(key), (_, rest))
                if self.form == Form::Flat && (!rest.is_empty() || !key.contains('[')) =>
            {
                vec![Step::Key(key.to_owned())]
            }
            (_, (steps, "")) if path.is_empty() || path.starts_with(['.', '[']) => steps,
            _ => return None,
        };
        self.open(|_, values, masker| masker.look_up(values, &steps))?
    }
}
