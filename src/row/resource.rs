//! The row of kind `resource`: one changed resource or output.

use super::action::{Action, ReplaceOrder, Source};
use super::cell::Cell;
use super::fields::{RESOURCE, RowKind};
use super::record::{Row, ToRow};
use crate::diff::{Attribute, Digest};
use crate::json::Value;
use crate::mask::{Masked, MaskedPath};

/// The key of one instance of a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Index {
    /// From `count`.
    Count(u64),
    /// From `for_each`.
    Key(String),
}

impl Index {
    pub(crate) fn of(value: Value<'_>) -> Option<Index> {
        let count = value.as_index().map(|count| Index::Count(count as u64));
        count.or_else(|| value.as_str().map(|key| Index::Key(key.to_owned())))
    }

    pub(crate) fn cell(index: &Option<Index>) -> Cell<'_> {
        match index {
            Some(Index::Count(count)) => Cell::Count(*count),
            Some(Index::Key(key)) => Cell::Text(key),
            None => Cell::Null,
        }
    }
}

/// One changed resource or output.
#[derive(Clone, Debug)]
pub struct Resource {
    /// The input as it was named, `-` for stdin.
    pub file: String,
    /// The document's number in that input, from 1.
    pub document: u64,
    /// Where the change is listed.
    pub source: Source,
    /// What happens, in one word.
    pub action: Action,
    /// What happens, as Terraform lists it.
    pub actions: Vec<String>,
    /// As Terraform spells it; `output.NAME` for an output.
    pub address: String,
    /// The address of its module, unless that is the root.
    pub module: Option<String>,
    /// `managed`, `data`, `ephemeral` or `output`.
    pub mode: String,
    /// The row's `type`; `output` for an output.
    pub resource_type: Option<String>,
    /// Its name in the configuration.
    pub name: Option<String>,
    /// Its key, under `count` or `for_each`.
    pub index: Option<Index>,
    /// Such as `registry.terraform.io/hashicorp/aws`.
    pub provider: Option<String>,
    /// Its attribute `name`.
    pub resource_name: Masked,
    /// Its attribute `resource_group_name`.
    pub resource_group: Masked,
    /// Its attribute `location`, else `region`.
    pub location: Masked,
    /// Its attribute `id`.
    pub id: Masked,
    /// Terraform's `action_reason`, or else why the change is deferred.
    pub reason: Option<String>,
    /// For a replacement, what comes first.
    pub replace_order: Option<ReplaceOrder>,
    /// The attributes that force replacement.
    pub replace_paths: Vec<MaskedPath>,
    /// Where it moves from.
    pub previous_address: Option<String>,
    /// Whether it is imported. From what is not said: an import's id may be a secret.
    pub importing: bool,
    /// The key of a deposed object.
    pub deposed: Option<String>,
    /// What changes in it.
    pub attributes: Vec<Attribute>,
    /// Of what it is imported from, and of what apply would write, if the diff was asked for digests.
    pub(crate) import_digest: Digest,
    pub(crate) after_digest: Digest,
}

impl Resource {
    /// A no-op of which nothing but its place is known.
    pub(crate) fn new(file: &str, document: u64, source: Source, address: String) -> Resource {
        Resource {
            file: file.to_owned(),
            document,
            source,
            action: Action::NoOp,
            actions: Vec::new(),
            address,
            module: None,
            mode: String::new(),
            resource_type: None,
            name: None,
            index: None,
            provider: None,
            resource_name: Masked::NULL,
            resource_group: Masked::NULL,
            location: Masked::NULL,
            id: Masked::NULL,
            reason: None,
            replace_order: None,
            replace_paths: Vec::new(),
            previous_address: None,
            importing: false,
            deposed: None,
            attributes: Vec::new(),
            import_digest: Digest::default(),
            after_digest: Digest::default(),
        }
    }

    /// Likewise, for an output.
    pub(crate) fn output(file: &str, document: u64, source: Source, name: &str) -> Resource {
        Resource {
            mode: "output".to_owned(),
            resource_type: Some("output".to_owned()),
            name: Some(name.to_owned()),
            ..Resource::new(file, document, source, format!("output.{name}"))
        }
    }
}

impl ToRow for Resource {
    fn row(&self) -> Row<'_> {
        let cells = [
            Cell::Text(RowKind::Resource.as_str()),
            Cell::Text(&self.file),
            Cell::Count(self.document),
            Cell::Text(self.source.as_str()),
            Cell::Text(self.action.as_str()),
            Cell::Texts(&self.actions),
            Cell::Text(&self.address),
            Cell::from(&self.module),
            Cell::Text(&self.mode),
            Cell::from(&self.resource_type),
            Cell::from(&self.name),
            Index::cell(&self.index),
            Cell::from(&self.provider),
            Cell::Value(&self.resource_name),
            Cell::Value(&self.resource_group),
            Cell::Value(&self.location),
            Cell::Value(&self.id),
            Cell::from(&self.reason),
            self.replace_order.map_or(Cell::Null, |order| Cell::Text(order.as_str())),
            Cell::Paths(&self.replace_paths),
            Cell::from(&self.previous_address),
            Cell::Flag(self.importing),
            Cell::from(&self.deposed),
            Cell::Attributes(&self.attributes),
        ];
        Row::new(&RESOURCE, cells)
    }
}
