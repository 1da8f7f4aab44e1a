//! Writes JSON objects member by member, and with them a whole saved plan as one document.

use super::address::Key;
use super::index::{List, SavedPlan};
use super::withhold::Hints;
use crate::error::Result;
use crate::json::push_string;

impl SavedPlan {
    /// The plan as `show -json` writes it, **secrets and all**, but for `planned_values`,
    /// `prior_state` and `configuration`.
    pub fn to_json(&self, hints: Hints<'_>) -> Result<String> {
        let mut json = String::new();
        let mut plan = Object::open(&mut json);
        plan.text("format_version", self.format_version());
        plan.text("terraform_version", &self.terraform_version);
        for list in List::ALL {
            let entries = self.entries(list);
            if !matches!(list, List::Outputs | List::Variables) {
                plan.list(list.key(), entries, |out, entry| {
                    self.push_entry(out, entry, hints).map(drop)
                })?;
            } else if !entries.is_empty() {
                let mut members = Object::open(plan.key(list.key()));
                for entry in entries {
                    self.push_entry(members.key(self.name(entry)?), entry, hints)?;
                }
                members.close();
            }
        }
        plan.text("timestamp", self.timestamp.as_deref().unwrap_or_default());
        for (key, flag) in
            [("applyable", self.applyable), ("complete", self.complete), ("errored", self.errored)]
        {
            if let Some(flag) = flag {
                plan.key(key).push_str(if flag { "true" } else { "false" });
            }
        }
        plan.close();
        Ok(json)
    }
}

/// A JSON object that is being written. As in Terraform's JSON, an empty member is left out.
pub struct Object<'o> {
    out: &'o mut String,
    is_empty: bool,
}

impl<'o> Object<'o> {
    pub fn open(out: &'o mut String) -> Object<'o> {
        out.push('{');
        Object { out, is_empty: true }
    }

    /// Writes a key, and returns where its value goes.
    pub fn key(&mut self, key: &str) -> &mut String {
        if !std::mem::take(&mut self.is_empty) {
            self.out.push(',');
        }
        push_string(self.out, key);
        self.out.push(':');
        self.out
    }

    pub fn text(&mut self, key: &str, text: &str) {
        if !text.is_empty() {
            push_string(self.key(key), text);
        }
    }

    pub fn number(&mut self, key: &str, number: u64) {
        self.key(key).push_str(itoa::Buffer::new().format(number));
    }

    pub fn instance_key(&mut self, key: &str, instance_key: &Key<'_>) {
        match instance_key {
            Key::Count(index) => self.number(key, *index),
            Key::Each(text) => push_string(self.key(key), text),
            Key::None | Key::Unknown => {}
        }
    }

    pub fn list<T>(
        &mut self,
        key: &str,
        items: impl IntoIterator<Item = T>,
        mut push: impl FnMut(&mut String, T) -> Result<()>,
    ) -> Result<()> {
        let mut items = items.into_iter();
        let Some(first) = items.next() else { return Ok(()) };
        self.key(key).push('[');
        push(self.out, first)?;
        for item in items {
            self.out.push(',');
            push(self.out, item)?;
        }
        self.out.push(']');
        Ok(())
    }

    pub fn close(self) {
        self.out.push('}');
    }
}
