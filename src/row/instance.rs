//! The rows about one object in a state: `instance`, `value` and `gap`.

use super::cell::Cell;
use super::fields::{GAP, INSTANCE, RowKind, VALUE};
use super::record::Row;
use super::resource::Index;
use crate::mask::{Masked, MaskedPath};

/// One object in a state.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instance {
    /// The input as it was named, `-` for stdin.
    pub file: String,
    /// The document's number in that input, from 1.
    pub document: u64,
    /// As Terraform spells it.
    pub address: String,
    /// The address of its module, unless that is the root.
    pub module: Option<String>,
    /// `managed` or `data`.
    pub mode: String,
    /// The row's `type`.
    pub resource_type: String,
    /// Its name in the configuration.
    pub name: String,
    /// Its key, under `count` or `for_each`.
    pub index: Option<Index>,
    /// As a plan names it, such as `registry.terraform.io/hashicorp/aws`.
    pub provider: Option<String>,
    /// Whether the next apply replaces it.
    pub tainted: bool,
    /// The key of a deposed object.
    pub deposed: Option<String>,
    /// The version of the provider's schema that its values follow.
    pub schema_version: Option<u64>,
    /// The resources that it depends on.
    pub dependencies: Vec<String>,
    /// Its attributes.
    pub values: Masked,
}

impl Instance {
    pub(crate) fn row(&self) -> Row<'_> {
        let [kind, file, document, address, module, mode, resource_type] =
            self.place(RowKind::Instance);
        let (name, index, provider) =
            (Cell::Text(&self.name), Index::cell(&self.index), Cell::from(&self.provider));
        #[rustfmt::skip]
        let cells = [
            kind, file, document, address, module, mode, resource_type, name, index, provider,
            Cell::Flag(self.tainted), Cell::from(&self.deposed), Cell::from(self.schema_version),
            Cell::Texts(&self.dependencies), Cell::Value(&self.values),
        ];
        Row::new(&INSTANCE, cells)
    }

    pub(crate) fn value_row<'a>(
        &'a self,
        path: &'a MaskedPath,
        value: &'a Masked,
        sensitive: bool,
    ) -> Row<'a> {
        let [kind, file, document, address, module, mode, resource_type] =
            self.place(RowKind::Value);
        #[rustfmt::skip]
        let cells = [
            kind, file, document, address, module, mode, resource_type, Cell::from(&self.deposed),
            Cell::Text(path.as_str()), Cell::Value(value), Cell::Flag(sensitive),
        ];
        Row::new(&VALUE, cells)
    }

    pub(crate) fn gap_row<'a>(
        &'a self,
        path: &'a MaskedPath,
        value: &'a Masked,
        siblings: u64,
        example: &'a Masked,
    ) -> Row<'a> {
        let [kind, file, document, address, module, mode, resource_type] = self.place(RowKind::Gap);
        #[rustfmt::skip]
        let cells = [
            kind, file, document, address, module, mode, resource_type,
            Cell::Text(path.as_str()), Cell::Value(value), Cell::Count(siblings), Cell::Value(example),
        ];
        Row::new(&GAP, cells)
    }

    /// The cells that all three kinds of row start with.
    fn place(&self, kind: RowKind) -> [Cell<'_>; 7] {
        [
            Cell::Text(kind.as_str()),
            Cell::Text(&self.file),
            Cell::Count(self.document),
            Cell::Text(&self.address),
            Cell::from(&self.module),
            Cell::Text(&self.mode),
            Cell::Text(&self.resource_type),
        ]
    }
}
