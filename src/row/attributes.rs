//! A resource's `attributes`: the sink of its diff. They are held as the JSON that a row has, so
//! that writing them is one copy, with the place of each part for those who look inside.

use std::borrow::Cow;

use serde_json::value::RawValue;

use crate::diff::{Change, ChangeContext, Difference, Digest, Sink};
use crate::error::{Code, Error, Result};
use crate::json::{RawMembers, length, quoted, unquoted};
use crate::words::Word;

#[derive(Clone, Default)]
pub struct Attributes {
    /// The entries, each followed by a comma.
    json: String,
    entries: Vec<EntryPlace>,
    /// In the order in which they end, if the diff was asked for them.
    pub contexts: Vec<ChangeContext>,
}

#[derive(Clone)]
struct EntryPlace {
    /// Where the entry starts, its path ends, its old value starts and ends, and its new value ends.
    offsets: [usize; 5],
    change: Change,
    forces_replacement: bool,
    sensitive: bool,
    withheld: bool,
    digests: [Digest; 2],
}

/// One entry of `attributes`.
#[derive(Clone, Copy)]
pub struct AttributeView<'a> {
    pub(super) path_json: &'a str,
    pub change: Change,
    /// The old value and the new one, as JSON.
    pub values: [&'a str; 2],
    pub forces_replacement: bool,
    pub sensitive: bool,
    /// The digests of the real old and new values, if the diff was asked for them.
    pub digests: [Digest; 2],
}

impl<'a> AttributeView<'a> {
    pub fn path(&self) -> Cow<'a, str> {
        unquoted(self.path_json).unwrap_or_default()
    }

    /// Reads an entry of a stored row. `field` gives the JSON of each of its fields.
    pub(super) fn of_fields(field: impl Fn(&str) -> Option<&'a str>) -> Option<AttributeView<'a>> {
        Some(AttributeView {
            path_json: field("path").filter(|json| unquoted(json).is_some())?,
            change: Change::from_word(&unquoted(field("change")?)?)?,
            values: [field("before")?, field("after")?],
            forces_replacement: field("forces_replacement")? == "true",
            sensitive: field("sensitive")? == "true",
            digests: Default::default(),
        })
    }
}

thread_local!(static SPARE: std::cell::Cell<(String, Vec<EntryPlace>)> = std::cell::Cell::default());

const PATH: &str = "{\"path\":";
const AFTER: &str = ",\"after\":";

impl Attributes {
    /// Empty, and with the room of those that this thread dropped last.
    pub fn recycled() -> Attributes {
        let (json, entries) = SPARE.take();
        Attributes { json, entries, contexts: Vec::new() }
    }

    pub fn read_back(json: &str) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        for entry in serde_json::from_str::<Vec<&RawValue>>(json).map_err(|_| not_a_row())? {
            let entry = entry.get();
            let field = |name: &str| {
                let rest = RawMembers::find_value(entry.as_bytes(), name)?;
                entry.get(entry.len() - rest.len()..)?.get(..length(rest)?)
            };
            attributes.push_view(AttributeView::of_fields(field).ok_or_else(not_a_row)?);
        }
        Ok(attributes)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = AttributeView<'_>> {
        self.entries.iter().map(|entry| {
            let EntryPlace {
                offsets: [start, path_end, before, before_end, after_end],
                change,
                forces_replacement,
                sensitive,
                digests,
                ..
            } = *entry;
            let values =
                [&self.json[before..before_end], &self.json[before_end + AFTER.len()..after_end]];
            let path_json = &self.json[start + PATH.len()..path_end];
            AttributeView { path_json, change, values, forces_replacement, sensitive, digests }
        })
    }

    /// The paths of the entries that are hidden only because their marks may be missing.
    pub fn withheld_paths(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.iter().zip(&self.entries).filter(|(_, entry)| entry.withheld).map(|(it, _)| it.path())
    }

    pub(super) fn push_json(&self, out: &mut String) {
        out.push('[');
        out.push_str(self.json.strip_suffix(',').unwrap_or_default());
        out.push(']');
    }

    pub fn push_view(&mut self, view: AttributeView<'_>) {
        let value = |json: &mut String, side: usize| {
            json.push_str(view.values[side]);
            view.sensitive
        };
        self.push_entry(
            |json| json.push_str(view.path_json),
            view.change,
            value,
            view.forces_replacement,
            view.digests,
        );
    }

    /// Adds an entry whose new value reads `text`, and is compared by `digest`.
    pub fn push_added(&mut self, path: &str, text: &str, digest: Digest) {
        self.push_view(AttributeView {
            path_json: &quoted(path),
            change: Change::Added,
            values: ["null", &quoted(text)],
            forces_replacement: false,
            sensitive: false,
            digests: [Digest::default(), digest],
        });
    }

    /// `push_value` writes the old value for 0 and the new one for 1, and says if it is sensitive.
    #[inline(always)]
    fn push_entry(
        &mut self,
        push_path: impl FnOnce(&mut String),
        change: Change,
        push_value: impl Fn(&mut String, usize) -> bool,
        forces_replacement: bool,
        digests: [Digest; 2],
    ) {
        let json = &mut self.json;
        let start = json.len();
        json.push_str(PATH);
        push_path(json);
        let path_end = json.len();
        // A copy of a known length needs no call, so the commonest cases are spelled out.
        match change {
            Change::Added => json.push_str(",\"change\":\"added\",\"before\":"),
            Change::Unknown => json.push_str(",\"change\":\"unknown\",\"before\":"),
            Change::Modified => json.push_str(",\"change\":\"modified\",\"before\":"),
            Change::Removed => json.push_str(",\"change\":\"removed\",\"before\":"),
            _ => json.extend([",\"change\":\"", change.as_str(), "\",\"before\":"]),
        }
        let before = json.len();
        let mut sensitive = push_value(json, 0);
        let before_end = json.len();
        json.push_str(AFTER);
        sensitive |= push_value(json, 1);
        let offsets = [start, path_end, before, before_end, json.len()];
        if forces_replacement || sensitive {
            let [forces, sensitive] =
                [forces_replacement, sensitive].map(|flag| if flag { "true" } else { "false" });
            json.extend([",\"forces_replacement\":", forces, ",\"sensitive\":", sensitive, "},"]);
        } else {
            json.push_str(",\"forces_replacement\":false,\"sensitive\":false},");
        }
        self.entries.push(EntryPlace {
            offsets,
            change,
            forces_replacement,
            sensitive,
            withheld: false,
            digests,
        });
    }
}

impl Drop for Attributes {
    /// Leaves its room to the next resource, unless that is more than a usual one needs.
    fn drop(&mut self) {
        if (1..=256 << 10).contains(&self.json.capacity()) {
            self.truncate(0);
            _ = SPARE.try_with(|spare| {
                spare.set((std::mem::take(&mut self.json), std::mem::take(&mut self.entries)))
            });
        }
    }
}

impl Sink for Attributes {
    #[inline(always)]
    fn push(&mut self, difference: &Difference<'_>) {
        let &Difference {
            path,
            change,
            values: [before, after],
            forces_replacement,
            hidden,
            withheld,
            digests,
        } = difference;
        self.push_entry(
            #[inline(always)]
            |json| path.push_json(json),
            change,
            #[inline(always)]
            |json, side| (if side == 0 { before } else { after }).push_to(json) || hidden,
            forces_replacement,
            digests,
        );
        if withheld && let Some(entry) = self.entries.last_mut() {
            entry.withheld = true;
        }
    }

    fn leave_element(&mut self, context: ChangeContext) {
        self.contexts.push(context);
    }

    fn count(&self) -> usize {
        self.entries.len()
    }

    fn truncate(&mut self, count: usize) {
        self.json
            .truncate(self.entries.get(count).map_or(self.json.len(), |entry| entry.offsets[0]));
        self.entries.truncate(count);
        while self.contexts.pop_if(|context| context.attributes.end > count).is_some() {}
    }
}

pub(super) fn not_a_row() -> Error {
    let message = "this is not a row as the tfpipe tools write it. Give their output, unedited, or a plan by itself";
    Error::new(Code::WrongInput, message)
}
