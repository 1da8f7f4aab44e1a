//! The entries of a plan that hold values, in any section, and the masker for each.

use super::reading::PlanReading;
use crate::error::Result;
use crate::json::{Document, Value};
use crate::row::Source;
use crate::secrets::{Masker, Side, Subject};

/// Where an entry with values stands in its plan.
#[derive(Clone, PartialEq)]
pub enum Valued {
    Change(Source),
    OutputChange(String),
    /// A resource of `planned_values`.
    Planned,
    /// A resource of `prior_state`.
    Prior,
    /// An output of either.
    Output(String),
    Invocation,
    DeferredInvocation,
}

impl Valued {
    /// The entry itself, out of a deferral that wraps it.
    pub fn unwrap<'v>(&self, entry: Value<'v>) -> Value<'v> {
        let inner = match self {
            Valued::Change(Source::Deferred) => entry.get("resource_change"),
            Valued::DeferredInvocation => entry.get("action_invocation"),
            _ => None,
        };
        inner.unwrap_or(entry)
    }

    /// What tells the object from the plan's others, in every section alike.
    pub fn identify(&self, entry: Value<'_>) -> String {
        if let Valued::OutputChange(name) | Valued::Output(name) = self {
            return format!("output.{name}");
        }
        let parts = self.unwrap(entry).pick(["address", "deposed", "deposed_key"]);
        parts.into_iter().flatten().filter_map(Value::as_str).collect()
    }

    /// Calls `take` with the masker of the entry's values. A lone value is the second side.
    pub fn with_masker<T>(
        &self,
        entry: Value<'_>,
        reading: &PlanReading<'_>,
        take: impl for<'m> FnOnce(Masker<'m>) -> T,
    ) -> Result<T> {
        let entry = self.unwrap(entry);
        let [resource_type, mode, provider, change] =
            entry.pick(["type", "mode", "provider_name", "change"]);
        let [resource_type, mode, provider] = [resource_type, mode, provider]
            .map(|it| it.and_then(Value::as_str).unwrap_or_default());
        let (sides, marks_are_whole) = match self {
            Valued::Change(_) | Valued::OutputChange(_) => {
                let change = change.filter(|_| matches!(self, Valued::Change(_))).unwrap_or(entry);
                let sides = [side_of(change, BEFORE), side_of(change, AFTER)];
                (sides, sides.iter().all(|side| side.mask.is_some()))
            }
            // OpenTofu leaves a data source unmarked, and no change tells of one.
            Valued::Planned | Valued::Prior => {
                let side = side_of(entry, STORED);
                ([Side::default(), side], mode != "data" && side.mask.is_some())
            }
            Valued::Output(_) => ([Side::default(), side_of(entry, OUTPUT)], true),
            Valued::Invocation | Valued::DeferredInvocation => {
                ([Side::default(), side_of(entry, INVOKED)], false)
            }
        };
        let subject = match self {
            Valued::OutputChange(name) | Valued::Output(name) => Subject::Output(name),
            _ => Subject::Resource(resource_type),
        };
        let schema = reading.schemas.get(provider, mode, resource_type);
        let add = |side: Side<'_>| {
            schema.zip(side.value).map_or(Ok(None), |(it, value)| it.add_marks(value, side.mask))
        };
        let added = [add(sides[0])?, add(sides[1])?];
        let added = added.each_ref().map(|mask| Some(mask.as_ref()?.to_document()));
        let sides = [0, 1].map(|side| Side {
            mask: added[side].as_ref().map(Document::root).or(sides[side].mask),
            ..sides[side]
        });
        Ok(take(Masker::new(&reading.policy, subject, sides, marks_are_whole)))
    }
}

/// The keys of a value, of its mask, and of the mask of what a saved plan withholds.
const BEFORE: [&str; 3] = ["before", "before_sensitive", "before_withheld"];
const AFTER: [&str; 3] = ["after", "after_sensitive", "after_withheld"];
const STORED: [&str; 3] = ["values", "sensitive_values", "values_withheld"];
const OUTPUT: [&str; 3] = ["value", "sensitive", "value_withheld"];
const INVOKED: [&str; 3] = ["config_values", "config_sensitive", "config_withheld"];

fn side_of<'v>(object: Value<'v>, keys: [&str; 3]) -> Side<'v> {
    let [value, mask, withheld] = object.pick(keys);
    Side { value, mask, withheld, ..Side::default() }
}
