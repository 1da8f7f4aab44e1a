//! Which resource instance a row is about, and the rows about one in a state: `instance`, `value`
//! and `gap`.

use std::borrow::Cow;

use super::cell::Cell;
use super::fields::RowKind;
use super::record::Row;
use crate::json::Value;
use crate::path;

#[derive(Clone)]
pub enum InstanceKey<'a> {
    Count(u64),
    Key(Cow<'a, str>),
}

impl<'a> InstanceKey<'a> {
    pub fn of(value: Value<'a>) -> Option<InstanceKey<'a>> {
        let count = value.as_index().map(|count| InstanceKey::Count(count as u64));
        count.or_else(|| Some(InstanceKey::Key(value.as_str()?.into())))
    }

    /// Adds it to the address of its resource.
    #[inline]
    pub fn push_to(&self, address: &mut String) {
        match self {
            InstanceKey::Count(index) => path::push_index(address, *index as usize),
            InstanceKey::Key(key) => path::push_instance_key(address, key),
        }
    }

    pub fn into_owned(self) -> InstanceKey<'static> {
        match self {
            InstanceKey::Count(count) => InstanceKey::Count(count),
            InstanceKey::Key(key) => InstanceKey::Key(owned(key)),
        }
    }
}

/// The fields that identify. They borrow from the entry, unless a tool keeps them.
#[derive(Clone, Default)]
pub struct Identity<'a> {
    pub file: Cow<'a, str>,
    pub document: u64,
    pub address: Cow<'a, str>,
    pub module: Option<Cow<'a, str>>,
    pub mode: Cow<'a, str>,
    pub resource_type: Option<Cow<'a, str>>,
    pub name: Option<Cow<'a, str>>,
    pub index: Option<InstanceKey<'a>>,
    pub provider: Option<Cow<'a, str>>,
    pub deposed: Option<Cow<'a, str>>,
}

pub(super) fn owned(text: Cow<'_, str>) -> Cow<'static, str> {
    Cow::Owned(text.into_owned())
}

impl<'a> Identity<'a> {
    pub fn output(file: &'a str, document: u64, name: &'a str) -> Identity<'a> {
        let (address, mode) = (format!("output.{name}").into(), Cow::Borrowed("output"));
        let (resource_type, name) = (Some(mode.clone()), Some(name.into()));
        Identity {
            file: file.into(),
            document,
            address,
            mode,
            resource_type,
            name,
            ..Identity::default()
        }
    }

    pub fn into_owned(self) -> Identity<'static> {
        Identity {
            file: owned(self.file),
            document: self.document,
            address: owned(self.address),
            module: self.module.map(owned),
            mode: owned(self.mode),
            resource_type: self.resource_type.map(owned),
            name: self.name.map(owned),
            index: self.index.map(InstanceKey::into_owned),
            provider: self.provider.map(owned),
            deposed: self.deposed.map(owned),
        }
    }

    pub fn type_name(&self) -> &str {
        self.resource_type.as_deref().unwrap_or_default()
    }

    /// The cells from `address` to `provider`, which several kinds of row have in this order.
    pub fn cells(&self) -> [Cell<'_>; 7] {
        let index = match &self.index {
            Some(InstanceKey::Count(count)) => Cell::Count(*count),
            Some(InstanceKey::Key(key)) => Cell::Text(key),
            None => Cell::NULL,
        };
        let [module, resource_type, name, provider] =
            [&self.module, &self.resource_type, &self.name, &self.provider].map(Cell::optional);
        [
            Cell::Text(&self.address),
            module,
            Cell::Text(&self.mode),
            resource_type,
            name,
            index,
            provider,
        ]
    }

    /// A row of a state tool: as many of [`Identity::cells`] as its kind has, and then the `rest`.
    pub fn row<'r>(&'r self, kind: RowKind, rest: &[Cell<'r>]) -> Row<'r> {
        let origin = [Cell::Text(&self.file), Cell::Count(self.document)];
        let own = kind.fields().len() - 1 - origin.len() - rest.len();
        Row::new(kind, &[&origin, &self.cells()[..own], rest])
    }
}
