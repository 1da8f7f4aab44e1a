//! Writes any entry of a saved plan as `show -json` does: changes, checks, invocations and the rest.

use super::address::{Address, provider_source};
use super::document::Object;
use super::index::{Entry, List, SavedPlan};
use super::masks::{Paths, is_unknown, push_mask, push_path, push_value};
use super::msgpack::Tape;
use super::protobuf::{Field, pick, repeated};
use super::types::Type;
use super::withhold::{Hints, settle, withhold_all};
use crate::error::Result;

const DEFERRALS: [&str; 6] = [
    "unknown",
    "instance_count_unknown",
    "resource_config_unknown",
    "provider_config_unknown",
    "absent_prereq",
    "deferred_prereq",
];
const STATUSES: [&str; 4] = ["unknown", "pass", "fail", "error"];
const CHECK_KINDS: [&str; 5] = ["unknown", "resource", "output_value", "check", "var"];
const EVENTS: [&str; 8] = [
    "Unknown",
    "BeforeCreate",
    "AfterCreate",
    "BeforeUpdate",
    "AfterUpdate",
    "BeforeDestroy",
    "AfterDestroy",
    "Invoke",
];

/// The word for an enum's number. The first word stands in for a number that is new.
fn word(words: &[&'static str], number: Field<'_>) -> Result<&'static str> {
    let position = usize::try_from(number.number()?).unwrap_or(0);
    Ok(words.get(position).or(words.first()).unwrap_or(&""))
}

impl SavedPlan {
    /// Adds an entry's JSON to `out`, **secrets and all**, and returns how many of its values are
    /// withheld. Those are listed in `before_withheld` and `after_withheld`, masks like
    /// `before_sensitive` that are there only if needed; an invocation has `config_withheld`.
    pub fn push_entry(&self, out: &mut String, entry: &Entry, hints: Hints<'_>) -> Result<u64> {
        let (message, mut withheld) = (self.message(entry), 0);
        match entry.list {
            List::Drift | List::Changes => {
                withheld = self.push_resource(out, entry, message, hints)?
            }
            List::Outputs => self.push_output(out, entry)?,
            List::Checks => push_check(out, message)?,
            List::Invocations => withheld = push_invocation(out, message, hints)?,
            List::Deferred => {
                let [deferral, resource] = pick(message, [1, 2])?;
                let mut object = Object::open(out);
                object.text("reason", word(&DEFERRALS, pick(deferral.bytes()?, [1])?[0])?);
                withheld = self.push_resource(
                    object.key("resource_change"),
                    entry,
                    resource.bytes()?,
                    hints,
                )?;
                object.close();
            }
            List::Variables => {
                let value = Tape::decode(pick(message, [2])?[0].bytes()?, &Type::Other)?;
                let mut object = Object::open(out);
                push_value(object.key("value"), &value, 0);
                object.close();
            }
            List::RelevantAttributes => {
                let [resource, path] = pick(message, [1, 2])?;
                let mut object = Object::open(out);
                object.text("resource", resource.text()?);
                push_path(object.key("attribute"), path.bytes()?)?;
                object.close();
            }
        }
        Ok(withheld)
    }
}

fn push_check(out: &mut String, message: &[u8]) -> Result<()> {
    let [kind, spelled, status] = pick(message, [1, 2, 3])?;
    let (kind, parts) = (word(&CHECK_KINDS, kind)?, Address::parse(spelled.text()?)?);
    let mut check = Object::open(out);
    let mut address = Object::open(check.key("address"));
    address.text("kind", kind);
    address.text("mode", if kind == "resource" { parts.mode.as_str() } else { "" });
    address.text("module", parts.module);
    address.text("name", parts.name);
    address.text("to_display", spelled.text()?);
    address.text("type", if kind == "resource" { parts.resource_type } else { "" });
    address.close();
    check.text("status", word(&STATUSES, status)?);

    let mut instances = Vec::new();
    for instance in repeated(message, 4) {
        let instance = instance?;
        let spelled = pick(instance, [1])?[0].text()?;
        Address::parse(spelled)?;
        instances.push((spelled, instance));
    }
    instances.sort_unstable();
    check.list("instances", instances, |out, (spelled, instance)| {
        push_checked(out, spelled, instance)
    })?;
    check.close();
    Ok(())
}

/// Writes the result of a check for one instance.
fn push_checked(out: &mut String, spelled: &str, message: &[u8]) -> Result<()> {
    let parts = Address::parse(spelled)?;
    let mut instance = Object::open(out);
    let mut address = Object::open(instance.key("address"));
    address.instance_key("instance_key", &parts.key);
    address.text("module", parts.module);
    address.text("to_display", spelled);
    address.close();
    instance.text("status", word(&STATUSES, pick(message, [2])?[0])?);
    let mut problems = repeated(message, 3).collect::<Result<Vec<_>>>()?;
    problems.sort_unstable();
    instance.list("problems", problems, |out, text| {
        let mut problem = Object::open(out);
        crate::json::push_string(problem.key("message"), Field::Bytes(text).text()?);
        problem.close();
        Ok(())
    })?;
    instance.close();
    Ok(())
}

fn push_invocation(out: &mut String, message: &[u8], hints: Hints<'_>) -> Result<u64> {
    let [spelled, provider, configuration, lifecycle, invoked] = pick(message, [1, 2, 4, 6, 7])?;
    let (address, provider) = (Address::parse(spelled.text()?)?, provider_source(provider.text()?));
    let (mut invocation, mut withheld) = (Object::open(out), 0);
    invocation.text("address", spelled.text()?);
    invocation.text("type", address.resource_type);
    invocation.text("name", address.name);
    if !configuration.bytes()?.is_empty() {
        let schema = hints.schemas.get(provider, "action", address.resource_type);
        let mut values = Tape::decode(configuration.bytes()?, schema.unwrap_or(&Type::Other))?;
        Paths::read(message, 5)?.mark(&mut values);
        if schema.is_none() {
            withhold_all(&mut values, &[]);
        }
        push_value(invocation.key("config_values"), &values, 0);
        push_mask(invocation.key("config_sensitive"), &values, 0, |node| node.is_sensitive);
        push_mask(invocation.key("config_unknown"), &values, 0, is_unknown);
        withheld = settle(&mut values);
        if withheld > 0 {
            push_mask(invocation.key("config_withheld"), &values, 0, |node| node.is_withheld);
        }
    }
    invocation.text("provider_name", provider);
    if lifecycle.is_present() {
        let [resource, event, block, position] = pick(lifecycle.bytes()?, [1, 2, 3, 4])?;
        let mut trigger = Object::open(invocation.key("lifecycle_action_trigger"));
        trigger.text("triggering_resource_address", resource.text()?);
        trigger.text("action_trigger_event", word(&EVENTS, event)?);
        trigger.number("action_trigger_block_index", block.number()?);
        trigger.number("actions_list_index", position.number()?);
        trigger.close();
    } else if invoked.is_present() {
        invocation.key("invoke_action_trigger").push_str("{}");
    }
    invocation.close();
    Ok(withheld)
}
