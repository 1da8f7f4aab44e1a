//! The rows about a state besides its objects: `state` and `output`.

use super::cell::Cell;
use super::fields::{OUTPUT, RowKind, STATE};
use super::record::{Row, ToRow};
use crate::mask::Masked;

/// What a state says of itself, as it is stored.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct State {
    /// The input as it was named, `-` for stdin.
    pub file: String,
    /// The state's number in that input, from 1.
    pub document: u64,
    /// The version of the raw format. `show -json` has none.
    pub version: Option<u64>,
    /// The version of Terraform or OpenTofu that wrote it.
    pub terraform_version: Option<String>,
    /// How many times it has been written.
    pub serial: Option<u64>,
    /// What all versions of one state have in common.
    pub lineage: Option<String>,
    /// Whether OpenTofu has encrypted it.
    pub encrypted: bool,
    /// How many objects it holds, if that can be told.
    pub instances: Option<u64>,
    /// How many outputs it holds, if that can be told.
    pub outputs: Option<u64>,
}

impl ToRow for State {
    fn row(&self) -> Row<'_> {
        let cells = [
            Cell::Text(RowKind::State.as_str()),
            Cell::Text(&self.file),
            Cell::Count(self.document),
            Cell::from(self.version),
            Cell::from(&self.terraform_version),
            Cell::from(self.serial),
            Cell::from(&self.lineage),
            Cell::Flag(self.encrypted),
            Cell::from(self.instances),
            Cell::from(self.outputs),
        ];
        Row::new(&STATE, cells)
    }
}

/// One output of the root module.
pub struct Output {
    pub file: String,
    pub document: u64,
    pub name: String,
    /// A type expression, such as `["list","string"]`.
    pub value_type: Masked,
    /// Whether any of the value is secret, be it shown or not.
    pub sensitive: bool,
    pub value: Masked,
}

impl ToRow for Output {
    fn row(&self) -> Row<'_> {
        let cells = [
            Cell::Text(RowKind::Output.as_str()),
            Cell::Text(&self.file),
            Cell::Count(self.document),
            Cell::Text(&self.name),
            Cell::Value(&self.value_type),
            Cell::Flag(self.sensitive),
            Cell::Value(&self.value),
        ];
        Row::new(&OUTPUT, cells)
    }
}
