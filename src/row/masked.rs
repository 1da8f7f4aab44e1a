//! Values and paths that have been through the mask, as their own copies.

use std::borrow::Cow;
use std::fmt;

use super::cell::Cell;
use crate::secrets::{self, Printable, Trail};

/// A value with its secrets taken out, as compact JSON. Numbers keep their digits.
///
/// There is no way to make one from a string:
///
/// ```compile_fail
/// let leak = tfpipe::Masked("\"hunter2\"".into());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Masked(Cow<'static, str>);

impl Masked {
    pub(crate) const NULL: Masked = Masked(Cow::Borrowed("null"));
    pub(crate) const SENSITIVE: Masked = Masked(Cow::Borrowed(secrets::SENSITIVE));
    pub(crate) const UNKNOWN: Masked = Masked(Cow::Borrowed(secrets::UNKNOWN));

    /// The value as JSON.
    pub fn as_json(&self) -> &str {
        &self.0
    }

    /// The value, and whether any of it is secret.
    pub(crate) fn of(value: Printable<'_>) -> (Masked, bool) {
        let mut json = String::with_capacity(48);
        let sensitive = value.push_to(&mut json);
        (Masked(Cow::Owned(json)), sensitive)
    }

    /// What stands in a row has been masked already.
    pub(super) fn of_cell(cell: Option<Cell<'_>>) -> Masked {
        match cell {
            None | Some(Cell::Json("null")) => Masked::NULL,
            Some(Cell::Json(json)) => Masked(Cow::Owned(json.to_owned())),
            Some(cell) => Masked(Cow::Owned(cell.to_json())),
        }
    }

    /// A string out of a value that has been masked.
    pub(crate) fn of_masked_text(text: &str) -> Masked {
        Masked::of_cell(Some(Cell::Text(text)))
    }

    pub(crate) fn cell(&self) -> Cell<'_> {
        Cell::Json(&self.0)
    }
}

impl fmt::Display for Masked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// An attribute path such as `rule[name=ssh].port`, with secrets taken out of its keys and labels.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MaskedPath(pub(super) String);

impl MaskedPath {
    /// The path as rows spell it.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn of(trail: &Trail) -> MaskedPath {
        MaskedPath(trail.text().into_owned())
    }
}

impl fmt::Display for MaskedPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
