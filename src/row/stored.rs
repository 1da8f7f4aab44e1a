//! Reads rows back. Each field is kept as the JSON that it was written as.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::cell::Cell;
use super::fields::{RESOURCE, RowKind};
use super::record::Row;
use crate::diff::{Attribute, Change};
use crate::error::{Code, Error, Result};
use crate::json::{RawMembers, check_utf8};
use crate::mask::{Masked, MaskedPath};
use crate::words::Word;

/// Whether a document starts like a row: with a field that nothing of Terraform's has at its top.
pub fn looks_like_row(glance: &[u8]) -> bool {
    let signs: [&[u8]; 7] =
        [b"kind", b"file", b"address", b"action", b"actions", b"attributes", b"path"];
    RawMembers::new(glance).any(|(key, _)| signs.contains(&key))
}

/// For an attribute row, the bytes that tell its resource from the next.
pub fn resource_key(row: &[u8]) -> Option<Vec<u8>> {
    let mut key = Vec::new();
    let mut is_attribute = false;
    for (name, rest) in RawMembers::new(row) {
        match name {
            b"attributes" => return None,
            b"path" => is_attribute = true,
            b"file" | b"document" | b"source" | b"address" | b"deposed" | b"status" => {
                key.extend_from_slice(&rest[..crate::json::length(rest)?]);
            }
            _ => {}
        }
    }
    is_attribute.then_some(key)
}

impl<'a> Row<'a> {
    /// Reads one row from one line. An error row is an error.
    pub fn read_back(line: &'a [u8]) -> Result<Row<'a>> {
        let line = check_utf8(line)?;
        let Fields(fields) = serde_json::from_str(line).map_err(|_| not_a_row())?;
        let row = Row { fields, verbatim: Some(line) };
        let is_field = |name: &str| RowKind::ALL.iter().any(|kind| kind.fields().contains(&name));
        match row.kind() {
            Some(RowKind::Error) => {
                let [file, message] =
                    ["file", "message"].map(|name| row.text(name).unwrap_or_default());
                let file = if matches!(&*file, "" | "-") { "its input" } else { &file };
                Err(Error::new(
                    Code::Upstream,
                    format!("an earlier tool failed on {file}: {message}"),
                ))
            }
            Some(_) => Ok(row),
            // `--fields` may have left the kind out. Anything else might be a plan, secrets and all.
            None if row.get("kind").is_none()
                && row.fields.iter().all(|(name, _)| is_field(name)) =>
            {
                Ok(row)
            }
            None => Err(not_a_row()),
        }
    }
}

pub(super) fn read_attributes(json: &RawValue) -> Result<Vec<Attribute>> {
    let entries: Vec<Fields<'_>> = serde_json::from_str(json.get()).map_err(|_| not_a_row())?;
    let read = |Fields(fields)| read_attribute(&Row { fields, verbatim: None });
    entries.into_iter().map(read).collect::<Option<_>>().ok_or_else(not_a_row)
}

/// An entry of `attributes`, or that of an attribute row.
pub(super) fn read_attribute(entry: &Row<'_>) -> Option<Attribute> {
    let stored = |name: &str| match entry.get(name)? {
        Cell::Stored(json) => Some(json),
        _ => None,
    };
    Some(Attribute {
        path: MaskedPath::read_back(stored("path")?)?,
        change: Change::from_word(&entry.text("change")?)?,
        before: Masked::read_back(stored("before")?),
        after: Masked::read_back(stored("after")?),
        forces_replacement: entry.get("forces_replacement")?.is_true(),
        sensitive: entry.get("sensitive")?.is_true(),
        digests: Default::default(),
    })
}

fn not_a_row() -> Error {
    let message = "this is not a row as the tfpipe tools write it. Give their output, unedited, or a plan by itself";
    Error::new(Code::WrongInput, message)
}

/// An object's members in their order, which a map would lose.
struct Fields<'a>(Vec<(&'a str, Cell<'a>)>);

impl<'a> Deserialize<'a> for Fields<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Fields(Vec::with_capacity(RESOURCE.len())))
    }
}

impl<'a> Visitor<'a> for Fields<'a> {
    type Value = Fields<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a row")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> std::result::Result<Self, M::Error> {
        while let Some((name, json)) = map.next_entry()? {
            self.0.push((name, Cell::Stored(json)));
        }
        Ok(self)
    }
}
