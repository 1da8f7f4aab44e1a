//! Reads one entry of a plan: a resource's change, or an output's.

use super::layout::Section;
use super::read::Options;
use crate::diff::{Attribute, digest};
use crate::error::{Code, Error, Result};
use crate::input::stream::Origin;
use crate::json::Value;
use crate::mask::Marks;
use crate::row::{Action, Compared, Counts, Effect, Index, Resource, Source};

/// A change whose attributes are compared only if somebody asks for them.
pub struct Planned<'a> {
    /// All of the row but its `attributes`.
    pub resource: Resource,
    compared: Compared<'a>,
    options: &'a Options<'a>,
}

impl<'a> Planned<'a> {
    /// Counts the entry, and reads it unless it is a no-op that nobody asked for.
    pub(super) fn read(
        entry: Value<'a>,
        section: &Section,
        origin: &Origin,
        options: &'a Options<'a>,
        counts: &mut Counts,
    ) -> Result<Option<Planned<'a>>> {
        let (mut resource, change) = match section {
            Section::Output { name, .. } => (output(name, origin), entry),
            Section::Resource(Source::Deferred) => deferred(entry, origin)?,
            Section::Resource(source) => resource(entry, *source, origin)?,
            Section::Rows => return Ok(None),
        };
        if [entry, change].iter().any(|it| it.is_object() && it.members().count() < it.width()) {
            return Err(crate::json::repeated_key());
        }
        let [actions, before, after, unknown, before_mask, after_mask, replace_paths, importing] =
            change.pick([
                "actions",
                "before",
                "after",
                "after_unknown",
                "before_sensitive",
                "after_sensitive",
                "replace_paths",
                "importing",
            ]);
        resource.importing = importing.is_some();
        set_action(&mut resource, actions)?;
        count(&resource, counts);
        if resource.action == Action::NoOp && !options.unchanged {
            return Ok(None);
        }

        let (mut before, mut after) = (Marks::new(before), Marks::new(after));
        before_mask.into_iter().for_each(|mask| before.declare(mask, &mut after));
        after_mask.into_iter().for_each(|mask| after.declare(mask, &mut before));
        for side in [&mut before, &mut after] {
            if before_mask.is_none() || after_mask.is_none() {
                side.guess(resource.resource_type.as_deref().unwrap_or_default());
            }
            if let Section::Output { name, flagged } = section {
                side.flag_output(name, *flagged, after_mask.is_none());
            }
        }
        let mut compared = Compared::new([before, after], &resource, &options.rules);
        (compared.unknown, compared.replace_paths) = (unknown, replace_paths);
        compared.describe(&mut resource);
        if options.diff.digests {
            resource.import_digest = digest([importing]);
            resource.after_digest = compared.digest(resource.action);
        }
        Ok(Some(Planned { resource, compared, options }))
    }

    pub fn attributes(&self) -> Vec<Attribute> {
        self.compared.attributes(self.resource.action, self.options.diff)
    }
}

fn output(name: &str, origin: &Origin) -> Resource {
    Resource::output(&origin.file, origin.document, Source::Plan, name)
}

fn deferred<'a>(entry: Value<'a>, origin: &Origin) -> Result<(Resource, Value<'a>)> {
    let [reason, inner] = entry.pick(["reason", "resource_change"]);
    let (resource, change) =
        resource(inner.ok_or_else(|| lacks("resource_change"))?, Source::Deferred, origin)?;
    Ok((Resource { reason: resource.reason.or(text(reason)), ..resource }, change))
}

/// The row as far as the entry's own members tell it, and its `change`.
fn resource<'a>(
    entry: Value<'a>,
    source: Source,
    origin: &Origin,
) -> Result<(Resource, Value<'a>)> {
    let [
        address,
        previous,
        module,
        mode,
        resource_type,
        name,
        index,
        provider,
        deposed,
        change,
        reason,
    ] = entry.pick([
        "address",
        "previous_address",
        "module_address",
        "mode",
        "type",
        "name",
        "index",
        "provider_name",
        "deposed",
        "change",
        "action_reason",
    ]);
    let address = text(address).ok_or_else(|| lacks("address"))?;
    let resource = Resource {
        previous_address: text(previous).filter(|previous| *previous != address),
        module: text(module),
        mode: text(mode).unwrap_or_else(|| "managed".to_owned()),
        resource_type: text(resource_type),
        name: text(name),
        index: index.and_then(Index::of),
        provider: text(provider),
        deposed: text(deposed),
        reason: text(reason),
        ..Resource::new(&origin.file, origin.document, source, address)
    };
    Ok((resource, change.ok_or_else(|| lacks("change"))?))
}

fn set_action(resource: &mut Resource, actions: Option<Value<'_>>) -> Result<()> {
    let actions = actions.filter(|actions| actions.is_array());
    let actions = actions
        .and_then(|actions| actions.elements().map(Value::as_str).collect::<Option<Vec<&str>>>());
    let actions = actions.ok_or_else(|| lacks("actions"))?;
    let effect = Effect::of(&actions);
    resource.actions = actions.into_iter().map(str::to_owned).collect();
    resource.replace_order = effect.order;
    resource.action = match effect.action {
        Action::NoOp if resource.importing => Action::Import,
        Action::NoOp if resource.previous_address.is_some() => Action::Move,
        action => action,
    };
    Ok(())
}

/// Counts as Terraform's `Plan:` line does, which leaves out drift, deferrals and data sources.
fn count(resource: &Resource, counts: &mut Counts) {
    let does = |action: &str| u64::from(resource.actions.iter().any(|listed| listed == action));
    if resource.source != Source::Plan {
        return;
    }
    counts.other += u64::from(resource.action == Action::Other);
    if resource.mode == "output" {
        counts.outputs += u64::from(resource.action != Action::NoOp);
        return;
    }
    counts.import += u64::from(resource.importing);
    counts.moved += u64::from(resource.previous_address.is_some());
    counts.read += does("read");
    if resource.mode == "managed" {
        counts.add += does("create");
        counts.change += does("update");
        counts.destroy += does("delete");
        counts.forget += does("forget");
    }
}

fn text(value: Option<Value<'_>>) -> Option<String> {
    value?.to_name()
}

fn lacks(member: &str) -> Error {
    let message = format!(
        "a change has no `{member}` as Terraform writes it. Give the output of `terraform show -json tfplan`, unedited"
    );
    Error::new(Code::InvalidJson, message)
}
