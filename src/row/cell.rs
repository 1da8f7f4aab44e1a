//! The value of one field of a row.

use std::borrow::Cow;

use super::fields::ENTRY;
use super::summary::Check;
use crate::diff::Attribute;
use crate::json::{push_list, push_string};
use crate::mask::{Masked, MaskedPath};

#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Null,
    Flag(bool),
    Count(u64),
    /// Something that identifies, such as an address. A value of the user's is never `Text`.
    Text(&'a str),
    Texts(&'a [String]),
    Value(&'a Masked),
    Paths(&'a [MaskedPath]),
    Attributes(&'a [Attribute]),
    Checks(&'a [Check]),
    /// A field of a row that was read back.
    Stored(&'a str),
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn push_json(self, out: &mut String) {
        match self {
            Cell::Null => out.push_str("null"),
            Cell::Flag(flag) => out.push_str(if flag { "true" } else { "false" }),
            Cell::Count(count) => out.push_str(itoa::Buffer::new().format(count)),
            Cell::Text(text) => push_string(out, text),
            Cell::Value(value) => out.push_str(value.as_json()),
            Cell::Stored(json) => out.push_str(json),
            list => list.push_list(out),
        }
    }

    fn push_list(self, out: &mut String) {
        const LIST: [char; 2] = ['[', ']'];
        match self {
            Cell::Texts(texts) => push_list(out, LIST, texts, |out, text| push_string(out, text)),
            Cell::Paths(paths) => {
                push_list(out, LIST, paths, |out, path| push_string(out, path.as_str()))
            }
            Cell::Attributes(attributes) => push_list(out, LIST, attributes, push_entry),
            Cell::Checks(checks) => push_list(out, LIST, checks, |out, check| {
                let cells = [
                    Cell::Text(&check.address),
                    Cell::Text(&check.status),
                    Cell::Texts(&check.problems),
                ];
                push_fields(out, ["address", "status", "problems"].into_iter().zip(cells));
            }),
            _ => {}
        }
    }

    /// The cells for the fields of [`ENTRY`].
    #[inline]
    pub(super) fn of_entry(attribute: &'a Attribute) -> [Cell<'a>; ENTRY.len()] {
        [
            Cell::Text(attribute.path.as_str()),
            Cell::Text(attribute.change.as_str()),
            Cell::Value(&attribute.before),
            Cell::Value(&attribute.after),
            Cell::Flag(attribute.forces_replacement),
            Cell::Flag(attribute.sensitive),
        ]
    }

    /// The cell's JSON, where it holds that already.
    fn json(self) -> Option<&'a str> {
        match self {
            Cell::Null => Some("null"),
            Cell::Value(value) => Some(value.as_json()),
            Cell::Stored(json) => Some(json),
            _ => None,
        }
    }

    pub fn is_null(self) -> bool {
        self.json() == Some("null")
    }

    pub fn is_true(self) -> bool {
        matches!(self, Cell::Flag(true)) || self.json() == Some("true")
    }

    /// Whether it is an object or an array with something in it.
    pub fn is_collection(self) -> bool {
        self.json().is_some_and(|json| json.len() > 2 && json.starts_with(['{', '[']))
    }

    /// The string that it holds, if it is one.
    pub fn text(self) -> Option<Cow<'a, str>> {
        if let Cell::Text(text) = self {
            return Some(Cow::Borrowed(text));
        }
        let json = self.json()?;
        let inside = json.strip_prefix('"')?.strip_suffix('"')?;
        if inside.contains('\\') {
            serde_json::from_str(json).ok().map(Cow::Owned)
        } else {
            Some(Cow::Borrowed(inside))
        }
    }

    /// Whether it is a list with this string in it.
    pub fn lists(self, wanted: &str) -> bool {
        match self {
            Cell::Texts(texts) => texts.iter().any(|text| text == wanted),
            Cell::Stored(json) => serde_json::from_str::<Vec<String>>(json)
                .is_ok_and(|texts| Cell::Texts(&texts).lists(wanted)),
            _ => false,
        }
    }

    /// As a line of text has it: a string without quotes, a null as nothing, the rest as JSON.
    pub fn plain(self) -> Cow<'a, str> {
        self.text().unwrap_or_else(|| {
            let mut json = String::new();
            if !self.is_null() {
                self.push_json(&mut json);
            }
            Cow::Owned(json)
        })
    }
}

/// Writes the fields of [`ENTRY`]. Most of the output is these, so they are spelled out.
fn push_entry(out: &mut String, attribute: &Attribute) {
    out.push_str("{\"path\":");
    push_string(out, attribute.path.as_str());
    out.push_str(",\"change\":\"");
    out.push_str(attribute.change.as_str());
    out.push_str("\",\"before\":");
    out.push_str(attribute.before.as_json());
    out.push_str(",\"after\":");
    out.push_str(attribute.after.as_json());
    out.push_str(match (attribute.forces_replacement, attribute.sensitive) {
        (false, false) => ",\"forces_replacement\":false,\"sensitive\":false}",
        (false, true) => ",\"forces_replacement\":false,\"sensitive\":true}",
        (true, false) => ",\"forces_replacement\":true,\"sensitive\":false}",
        (true, true) => ",\"forces_replacement\":true,\"sensitive\":true}",
    });
}

/// Writes fields as a JSON object. No field's name needs escaping.
#[inline]
pub(super) fn push_fields<'a>(out: &mut String, fields: impl Iterator<Item = (&'a str, Cell<'a>)>) {
    push_list(out, ['{', '}'], fields, |out, (name, cell)| {
        out.push('"');
        out.push_str(name);
        out.push_str("\":");
        cell.push_json(out);
    });
}

impl<'a> From<&'a Option<String>> for Cell<'a> {
    fn from(text: &'a Option<String>) -> Cell<'a> {
        text.as_deref().map_or(Cell::Null, Cell::Text)
    }
}

impl From<Option<u64>> for Cell<'_> {
    fn from(count: Option<u64>) -> Self {
        count.map_or(Cell::Null, Cell::Count)
    }
}

impl From<Option<bool>> for Cell<'_> {
    fn from(flag: Option<bool>) -> Self {
        flag.map_or(Cell::Null, Cell::Flag)
    }
}
