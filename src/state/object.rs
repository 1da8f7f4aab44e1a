//! One resource instance of a state, with its real values, and the masked rows that are made from
//! it.

use std::borrow::Cow;

use super::leaves::LeafSearch;
use super::repeats::Fingerprint;
use crate::engine::Origin;
use crate::error::Result;
use crate::jq::{Expression, UnmaskedRow, UnmaskedValue};
use crate::json::Value;
use crate::path::{self, Step};
use crate::row::{Cell, Identity, InstanceKey, Masked, Row, RowKind};
use crate::secrets::{KnownSecrets, Masker, Policy, Printable, Side, Subject};

/// How an object was stored.
#[derive(Clone, Copy, PartialEq)]
pub enum StoredForm {
    /// As a map of strings, by Terraform 0.11 or before.
    Flat,
    Raw,
    /// By `show -json`.
    Shown,
}

pub struct Object<'a> {
    pub identity: Identity<'a>,
    pub stack: &'a str,
    pub tainted: bool,
    pub schema_version: Option<Value<'a>>,
    pub dependencies: Option<Value<'a>>,
    pub side: Side<'a>,
    /// If present, it stands in for the three fields above.
    pub(super) verbatim: Option<VerbatimFields<'a>>,
    pub form: StoredForm,
    /// Whether the program that wrote it stores its provider's marks. A saved plan says that for itself.
    pub(super) has_provider_marks: bool,
    /// The fingerprint of the resource that it is an instance of, if the reader looks for repeats.
    pub entry: Option<Fingerprint>,
    pub(super) policy: &'a Policy,
    /// The secrets of its whole state.
    pub secrets: &'a KnownSecrets,
}

/// The fields of an object's row that were copied from the input unparsed.
#[derive(Clone, Copy)]
pub(super) struct VerbatimFields<'a> {
    /// As row JSON.
    pub attributes: &'a str,
    pub schema_version: Option<u64>,
    pub dependencies: &'a [Cow<'a, str>],
}

impl<'a> Object<'a> {
    /// An object of which only the address is known.
    pub(super) fn new(
        origin: &'a Origin,
        policy: &'a Policy,
        module: Option<&'a str>,
        [mode, resource_type, name]: [&'a str; 3],
        index: Option<InstanceKey<'a>>,
    ) -> Object<'a> {
        let module = module.filter(|module| !module.is_empty());
        let mut address = String::with_capacity(128);
        for step in [module, Some(mode).filter(|&mode| mode != "managed"), Some(resource_type)]
            .into_iter()
            .flatten()
        {
            address.push_str(step);
            address.push('.');
        }
        address.push_str(name);
        index.iter().for_each(|key| key.push_to(&mut address));
        let identity = Identity {
            file: Cow::Borrowed(&origin.file),
            document: origin.document,
            address: address.into(),
            module: module.map(Cow::Borrowed),
            mode: mode.into(),
            resource_type: Some(resource_type.into()),
            name: Some(name.into()),
            index,
            ..Identity::default()
        };
        Object {
            identity,
            stack: &origin.stack.name,
            tainted: false,
            schema_version: None,
            dependencies: None,
            side: Side::default(),
            verbatim: None,
            form: StoredForm::Raw,
            has_provider_marks: false,
            entry: None,
            policy,
            secrets: KnownSecrets::none(),
        }
    }

    /// A state may lack sensitive marks, so secret-like attribute names are always masked too.
    pub fn masker(&self) -> Masker<'a> {
        Masker::new(
            self.policy,
            Subject::Resource(self.identity.type_name()),
            [Side::default(), self.side],
            false,
        )
        .knowing(self.secrets)
    }

    /// Calls `take` with the row of kind `instance`.
    pub fn with_row<T>(&self, take: impl FnOnce(&Row<'_>) -> T) -> T {
        if let Some(VerbatimFields { attributes, schema_version, dependencies }) = self.verbatim {
            return take(&self.row(Cell::Json(attributes), schema_version, dependencies));
        }
        let masker = self.masker();
        let values = masker.roots()[1].map_or(Printable::NULL, |root| masker.show_attributes(root));
        self.row_with(Cell::Value(&values), take)
    }

    /// That row with only the fields that identify the object.
    pub fn bare_row(&self) -> Row<'_> {
        let mut rest = [Cell::NULL; 6];
        rest[5] = Cell::Text(self.stack);
        self.identity.row(RowKind::Instance, &rest)
    }

    /// That row with its real values, as far as `expression` reads it.
    pub fn unmasked(&self, expression: &Expression) -> Result<UnmaskedRow> {
        let real =
            |field: &str| self.side.value.filter(|_| field == "values").map(UnmaskedValue::of);
        let value = self.row_with(Cell::NULL, |row| row.for_expression(expression, real))?;
        Ok(UnmaskedRow { value, has_quoted_numbers: false })
    }

    fn row_with<T>(&self, values: Cell<'_>, take: impl FnOnce(&Row<'_>) -> T) -> T {
        // Old states write their numbers as strings.
        let version = self
            .schema_version
            .and_then(|it| it.as_index().map(|it| it as u64).or_else(|| it.as_str()?.parse().ok()));
        let dependencies =
            self.dependencies.into_iter().flat_map(Value::elements).filter_map(Value::as_name);
        let dependencies: Vec<Cow<'_, str>> = dependencies.map(Cow::Borrowed).collect();
        take(&self.row(values, version, &dependencies))
    }

    fn row<'r>(
        &'r self,
        values: Cell<'r>,
        version: Option<u64>,
        dependencies: &'r [Cow<'r, str>],
    ) -> Row<'r> {
        let rest = [
            Cell::flag(self.tainted),
            Cell::optional(&self.identity.deposed),
            version.map_or(Cell::NULL, Cell::Count),
            Cell::Texts(dependencies),
            values,
            Cell::Text(self.stack),
        ];
        self.identity.row(RowKind::Instance, &rest)
    }

    /// Calls `take` with a row of kind `value` for each leaf, or for each that shows the `sought` text
    /// in a string or a number.
    pub fn leaf_rows(
        &self,
        sought: Option<&str>,
        take: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let search = LeafSearch { sought, reveal: self.policy.reveal, stack: self.stack };
        match self.side.value.is_some_and(|value| search.matches(value)) {
            true => search.rows(&self.identity, &self.masker(), "", take),
            false => Ok(()),
        }
    }

    /// Its key, if it is a current instance of the `count` or `for_each` resource at this address.
    pub fn key_in(&self, resource: &str) -> Option<InstanceKey<'static>> {
        let key = self.identity.index.clone().filter(|_| self.identity.deposed.is_none())?;
        let mut address = resource.to_owned();
        key.push_to(&mut address);
        (address == self.identity.address).then(|| key.into_owned())
    }

    /// The value that `ADDRESS.PATH` names and whether it is secret, if it is in this object.
    pub fn get(&self, wanted: &str) -> Option<(Masked, bool)> {
        let path = wanted
            .strip_prefix(&*self.identity.address)
            .filter(|_| self.identity.deposed.is_none())?;
        let steps = match (path.strip_prefix('.'), path::parse(path)) {
            (Some(key), (_, rest))
                if self.form == StoredForm::Flat && (!rest.is_empty() || !key.contains('[')) =>
            {
                vec![Step::Key(key.to_owned())]
            }
            (_, (steps, "")) if path.is_empty() || path.starts_with(['.', '[']) => steps,
            _ => return None,
        };
        self.masker().look_up(&steps, Masked::of)
    }
}
