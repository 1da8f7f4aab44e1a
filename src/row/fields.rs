//! The kinds of row, and each one's fields in their order. Users script against these.

use crate::words::words;

words! {
    /// A row's `kind`.
    RowKind {
        /// A changed resource or output.
        Resource = "resource",
        /// One changed attribute of one.
        Attribute = "attribute",
        /// A whole plan.
        Summary = "summary",
        /// An input that could not be read.
        Error = "error",
    }
}

#[rustfmt::skip]
pub const RESOURCE: [&str; 24] = [
    "kind", "file", "document", "source", "action", "actions", "address", "module", "mode", "type",
    "name", "index", "provider", "resource_name", "resource_group", "location", "id", "reason",
    "replace_order", "replace_paths", "previous_address", "importing", "deposed", "attributes",
];

/// Fields of its resource, then those of an [`ENTRY`].
#[rustfmt::skip]
pub const ATTRIBUTE: [&str; 18] = [
    "kind", "file", "document", "source", "action", "actions", "address", "module", "mode", "type",
    "resource_name", "deposed", "path", "change", "before", "after", "forces_replacement", "sensitive",
];

/// An entry of `attributes`.
pub const ENTRY: [&str; 6] =
    ["path", "change", "before", "after", "forces_replacement", "sensitive"];

#[rustfmt::skip]
pub const SUMMARY: [&str; 22] = [
    "kind", "file", "document", "terraform_version", "format_version", "timestamp", "add", "change",
    "destroy", "import", "move", "forget", "read", "outputs", "drift", "deferred", "invocations",
    "has_changes", "applyable", "complete", "errored", "checks",
];

pub const ERROR: [&str; 4] = ["kind", "file", "code", "message"];

impl RowKind {
    pub fn fields(self) -> &'static [&'static str] {
        match self {
            RowKind::Resource => &RESOURCE,
            RowKind::Attribute => &ATTRIBUTE,
            RowKind::Summary => &SUMMARY,
            RowKind::Error => &ERROR,
        }
    }
}
