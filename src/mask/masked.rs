//! What may be printed: values and paths that have been through the mask.

use std::borrow::Cow;
use std::fmt;

/// What stands in for a secret.
pub(super) const HIDDEN: &str = "(sensitive)";

/// A value with its secrets taken out, as compact JSON. Numbers keep their digits.
///
/// There is no way to make one from a string:
///
/// ```compile_fail
/// let leak = tfpipe::Masked("\"hunter2\"".into());
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Masked(pub(super) Cow<'static, str>);

impl Masked {
    pub(crate) const NULL: Masked = Masked(Cow::Borrowed("null"));
    pub(crate) const SENSITIVE: Masked = Masked(Cow::Borrowed("\"(sensitive)\""));
    pub(crate) const UNKNOWN: Masked = Masked(Cow::Borrowed("\"(known after apply)\""));

    /// The value as JSON.
    pub fn as_json(&self) -> &str {
        &self.0
    }

    /// A value from a stored row, which was masked before it was written.
    pub(crate) fn read_back(json: &str) -> Masked {
        Masked(Cow::Owned(json.to_owned()))
    }

    /// Parts that are masked already, as an array.
    pub(crate) fn list(elements: impl IntoIterator<Item = Masked>) -> Masked {
        let mut json = String::new();
        crate::json::push_list(&mut json, ['[', ']'], elements, |json, element| {
            json.push_str(&element.0)
        });
        Masked(Cow::Owned(json))
    }

    /// A position in a list, which is no secret.
    pub(crate) fn index(index: usize) -> Masked {
        Masked(Cow::Owned(index.to_string()))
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

    /// A path from a stored row, which was masked before it was written.
    pub(crate) fn read_back(json: &str) -> Option<MaskedPath> {
        serde_json::from_str(json).ok().map(MaskedPath)
    }
}

impl fmt::Display for MaskedPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
