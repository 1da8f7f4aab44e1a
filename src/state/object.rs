//! One object of a state, with its real values: what can be made of it.

use std::borrow::Cow;

use super::repeats::Fingerprint;
use crate::error::Result;
use crate::json::{Value, json_of};
use crate::path::{self, Step};
use crate::row::{Cell, Identity, InstanceKey, Masked, Row, RowKind};
use crate::secrets::{Masker, Policy, Printable, SENSITIVE, Side, Subject, descend};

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
    pub identity: Identity<'a>,
    pub tainted: bool,
    pub schema_version: Option<Value<'a>>,
    pub dependencies: Option<Value<'a>>,
    pub side: Side<'a>,
    pub form: Form,
    /// The fingerprint of the resource that it is an instance of, if the reader looks for repeats.
    pub entry: Option<Fingerprint>,
    pub(super) policy: &'a Policy,
}

impl<'a> Object<'a> {
    /// A state's own marks may be missing, so names always count.
    pub fn masker(&self) -> Masker<'a> {
        Masker::new(
            self.policy,
            Subject::Resource(self.identity.type_name()),
            [Side::default(), self.side],
            false,
        )
    }

    /// Calls `take` with the row of kind `instance`.
    pub fn with_row<T>(&self, take: impl FnOnce(&Row<'_>) -> T) -> T {
        let masker = self.masker();
        let values = masker.roots()[1].map_or(Printable::NULL, |root| masker.show_attributes(root));
        self.row_with(Cell::Value(&values), take)
    }

    /// That row with only the fields that identify the object.
    pub fn bare_row(&self) -> Row<'_> {
        self.identity.row(RowKind::Instance, &[Cell::NULL; 5])
    }

    /// The JSON of that row with nothing masked. It is for an expression, and is never printed.
    pub fn real_row(&self) -> String {
        let values = self.side.value.map_or_else(|| "null".to_owned(), json_of);
        let mut json = String::new();
        self.row_with(Cell::Json(&values), |row| row.push_json(&mut json));
        json
    }

    fn row_with<T>(&self, values: Cell<'_>, take: impl FnOnce(&Row<'_>) -> T) -> T {
        // Old states write their numbers as strings.
        let version = self
            .schema_version
            .and_then(|it| it.as_index().map(|it| it as u64).or_else(|| it.as_str()?.parse().ok()));
        let dependencies =
            self.dependencies.into_iter().flat_map(Value::elements).filter_map(Value::as_name);
        let dependencies: Vec<Cow<'_, str>> = dependencies.map(Cow::Borrowed).collect();
        let rest = [
            Cell::flag(self.tainted),
            Cell::optional(&self.identity.deposed),
            version.map_or(Cell::NULL, Cell::Count),
            Cell::Texts(&dependencies),
            values,
        ];
        take(&self.identity.row(RowKind::Instance, &rest))
    }

    /// Calls `take` with a row of kind `value` for each leaf, or for each that shows the `sought` text
    /// in a string or a number.
    pub fn leaf_rows(
        &self,
        sought: Option<&str>,
        mut take: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let holds = |value: Value<'_>| {
            let mut texts = value.descendants().filter_map(Value::scalar_text);
            sought.is_none_or(|sought| texts.any(|text| text.contains(sought)))
        };
        if !self.side.value.is_some_and(holds) {
            return Ok(());
        }
        let (masker, mut taken) = (self.masker(), Ok(()));
        descend(&masker, &mut |trail, value, opens| {
            if !opens && taken.is_ok() && holds(value.value) {
                let (value, sensitive) = Masked::of(masker.show(value));
                // A row that came of a hidden part would tell that the secret holds the text.
                let shows = |sought| {
                    let shown = value.cell().plain();
                    shown.split(SENSITIVE.trim_matches('"')).any(|part| part.contains(sought))
                };
                if sensitive && !self.policy.reveal && !sought.is_none_or(shows) {
                    return;
                }
                let path = trail.text();
                let rest = [
                    Cell::optional(&self.identity.deposed),
                    Cell::Text(&path),
                    value.cell(),
                    Cell::flag(sensitive && value != Masked::NULL),
                ];
                taken = take(&self.identity.row(RowKind::Value, &rest));
            }
        });
        taken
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
                if self.form == Form::Flat && (!rest.is_empty() || !key.contains('[')) =>
            {
                vec![Step::Key(key.to_owned())]
            }
            (_, (steps, "")) if path.is_empty() || path.starts_with(['.', '[']) => steps,
            _ => return None,
        };
        self.masker().look_up(&steps, Masked::of)
    }
}
