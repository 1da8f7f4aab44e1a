//! Reads rows back. Each field is kept as the JSON that it was written as.

use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::cell::Cell;
use super::fields::{RESOURCE, RowKind};
use super::record::Row;
use crate::diff::{Attribute, Change};
use crate::error::{Code, Error, Result};
use crate::json::{RawMembers, check_utf8, first_escaped};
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
        let fields = split(line).ok_or_else(not_a_row)?;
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

pub(super) fn read_attributes(json: &str) -> Result<Vec<Attribute>> {
    let entries: Vec<&RawValue> = serde_json::from_str(json).map_err(|_| not_a_row())?;
    let read =
        |entry: &RawValue| read_attribute(&Row { fields: split(entry.get())?, verbatim: None });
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

pub(super) fn not_a_row() -> Error {
    let message = "this is not a row as the tfpipe tools write it. Give their output, unedited, or a plan by itself";
    Error::new(Code::WrongInput, message)
}

/// An object's members, in their order. Of a row's bulk, which most selectors skip, only the
/// brackets and quotes are checked here.
fn split(object: &str) -> Option<Vec<(&str, Cell<'_>)>> {
    let text = |part: &[u8]| {
        object.get(part.as_ptr().addr() - object.as_ptr().addr()..)?.get(..part.len())
    };
    let mut fields = Vec::with_capacity(RESOURCE.len());
    RawMembers::split(object.as_bytes(), |name, json| {
        let (name, json) = (text(name)?, text(json)?);
        let is_sound = match json.as_bytes() {
            b"null" | b"true" | b"false" | b"[]" => true,
            [b'"', inside @ .., _] if first_escaped(inside).is_none() => true,
            _ => {
                matches!(name, "attributes" | "values")
                    || serde_json::from_str::<IgnoredAny>(json).is_ok()
            }
        };
        // Of a field that comes twice, or under an escaped name, jq would read the other one.
        (is_sound && !name.contains('\\')).then(|| fields.push((name, Cell::Stored(json))))
    })?;
    let is_as_written = fields.iter().map(|(name, _)| name).eq(RESOURCE.iter());
    if !is_as_written
        && fields.iter().map(|(name, _)| name).collect::<foldhash::HashSet<_>>().len()
            < fields.len()
    {
        return None;
    }
    Some(fields)
}
