//! Writes one entry of a plan for its copy, member by member.

use super::context::{Context, Remarks};
use crate::error::{Error, Result};
use crate::json::{Value, push_list, repeated_key};
use crate::plan::{PlanReading, Valued, lacks};
use crate::row::Source;
use crate::secrets::{Masker, Policy, Redactor, push_label};

/// What an entry is.
pub enum Content {
    Valued(Valued),
    /// A version, a time, a flag or a module's address.
    Label,
    Check,
    RelevantAttribute,
    /// Any section at all, when secrets are shown.
    Other,
}

/// The masks that the reader of saved plans adds, which are no part of Terraform's JSON.
const WITHHELD: [&str; 4] =
    ["before_withheld", "after_withheld", "config_withheld", "values_withheld"];
/// The members that hold more of an entry's own structure.
const WRAPPERS: [&str; 3] = ["change", "resource_change", "action_invocation"];

pub fn push_entry(
    out: &mut String,
    content: &Content,
    entry: Value<'_>,
    reading: &PlanReading<'_>,
    context: &Context,
    remarks: &mut Remarks,
) -> Result<()> {
    let policy = &reading.policy;
    if let Content::Valued(kind) = content {
        check(kind, entry)?;
    }
    match content {
        Content::Valued(_) if policy.reveal => push_revealed(out, entry, policy, remarks),
        _ if policy.reveal => drop(policy.reveal(entry).push_to(out)),
        Content::Valued(kind) => kind.with_masker(entry, reading, |masker| {
            // The new binding may borrow the context for as long as it lives itself.
            let mut masker: Masker<'_> = masker;
            masker.add_plan(&context.secrets);
            context.marks.apply(kind, entry, &mut masker)?;
            // The values of the other sections are those of the changes over again.
            let is_data = || entry.get("mode").and_then(Value::as_str) == Some("data");
            let tells = matches!(kind, Valued::Change(_) | Valued::OutputChange(_)) || is_data();
            let redactor = Redactor::new(&masker, tells.then_some(&context.allowed));
            EntryWriter { masker: &masker, redactor, sides: None }.push(out, entry, remarks);
            Ok::<(), Error>(())
        })??,
        Content::Label | Content::Other => push_label(out, entry),
        Content::Check => {
            let masker = Masker::of_plan(policy, &context.secrets);
            Redactor::new(&masker, None).push_unmarked(out, entry, None);
        }
        Content::RelevantAttribute => {
            let masker = Masker::of_plan(policy, &context.secrets);
            // Past the attribute's name, a path may go on into a marked map, whose keys are secret.
            let address = entry.get("resource").and_then(Value::as_str);
            let steps =
                if address.is_some_and(|it| context.marks.has(it)) { 1 } else { usize::MAX };
            remarks.push_object(out, entry, |_, out, key, member| {
                match key {
                    "resource" => push_label(out, member),
                    "attribute" => {
                        push_list(out, ['[', ']'], member.elements().take(steps), |out, step| {
                            Redactor::new(&masker, None).push_unmarked(out, step, None)
                        })
                    }
                    _ => return false,
                }
                true
            });
        }
    }
    Ok(())
}

/// Refuses what the other tools refuse, so that no broken plan gets a copy that looks whole.
fn check(kind: &Valued, entry: Value<'_>) -> Result<()> {
    let resource = kind.unwrap(entry);
    let change = match kind {
        Valued::Change(_) => {
            resource.get("address").and_then(Value::as_name).ok_or_else(|| lacks("address"))?;
            resource.get("change")
        }
        Valued::OutputChange(_) => Some(resource),
        _ => None,
    };
    if matches!(kind, Valued::Change(_) | Valued::OutputChange(_)) {
        let actions = change.and_then(|change| change.get("actions"));
        actions.filter(|actions| actions.is_array()).ok_or_else(|| lacks("actions"))?;
    }
    let repeats =
        |object: Value<'_>| object.is_object() && object.members().count() < object.width();
    let wrapper = Some(entry).filter(|_| matches!(kind, Valued::Change(Source::Deferred)));
    let is_ambiguous =
        change.is_some() && [wrapper, Some(resource), change].into_iter().flatten().any(repeats);
    if is_ambiguous { Err(repeated_key()) } else { Ok(()) }
}

fn push_revealed(out: &mut String, object: Value<'_>, policy: &Policy, remarks: &mut Remarks) {
    remarks.push_object(out, object, |remarks, out, key, member| {
        if WRAPPERS.contains(&key) {
            push_revealed(out, member, policy, remarks);
        } else if !WITHHELD.contains(&key) {
            policy.reveal(member).push_to(out);
        }
        true
    });
}

struct EntryWriter<'a> {
    masker: &'a Masker<'a>,
    redactor: Redactor<'a>,
    /// The JSON of both sides, once an import has asked what they show.
    sides: Option<String>,
}

impl EntryWriter<'_> {
    fn push(&mut self, out: &mut String, object: Value<'_>, remarks: &mut Remarks) {
        let [unknown, invoked_unknown] = object.pick(["after_unknown", "config_unknown"]);
        let unknown = unknown.or(invoked_unknown);
        remarks.push_object(out, object, |remarks, out, key, member| {
            let redactor = &mut self.redactor;
            match key {
                "before" => redactor.push_side(out, 0, None),
                "after" | "values" | "value" | "config_values" => {
                    redactor.push_side(out, 1, unknown)
                }
                "before_sensitive" => redactor.push_mask(out, member, 0, true),
                "after_sensitive" | "sensitive_values" | "config_sensitive" => {
                    redactor.push_mask(out, member, 1, true)
                }
                "after_unknown" | "config_unknown" => redactor.push_mask(out, member, 1, false),
                "replace_paths" => redactor.push_paths(out, member),
                "index" => {
                    let tells = member.as_str().is_some_and(|key| self.masker.holds_secret(key));
                    remarks.telling_addresses += u64::from(tells && object.get("change").is_some());
                    push_label(out, member);
                }
                "type" if !self.masker.is_resource => self.push_type(out, member),
                "address"
                | "previous_address"
                | "module_address"
                | "mode"
                | "type"
                | "name"
                | "index_unknown"
                | "provider_name"
                | "deposed"
                | "deposed_key"
                | "action_reason"
                | "reason"
                | "actions"
                | "schema_version"
                | "identity_schema_version"
                | "depends_on"
                | "tainted"
                | "sensitive" => push_label(out, member),
                "identity"
                | "before_identity"
                | "after_identity"
                | "deprecated"
                | "lifecycle_action_trigger"
                | "invoke_action_trigger" => redactor.push_unmarked(out, member, None),
                "importing" | "generated_config" => {
                    let sides = self.sides.get_or_insert_with(|| {
                        let mut sides = String::new();
                        [0, 1]
                            .into_iter()
                            .for_each(|side| redactor.push_side(&mut sides, side, None));
                        sides
                    });
                    redactor.push_unmarked(out, member, Some(sides));
                }
                _ if WRAPPERS.contains(&key) => self.push(out, member, remarks),
                _ if WITHHELD.contains(&key) => {
                    let marks = member.descendants().filter(|mask| mask.is_true());
                    remarks.withheld +=
                        if key == "values_withheld" { 0 } else { marks.count() as u64 };
                }
                _ => return false,
            }
            true
        });
    }

    /// An output's type lists its keys, which a mark covers too.
    fn push_type(&mut self, out: &mut String, value_type: Value<'_>) {
        match self.masker.roots()[1].filter(|root| root.holds_marks()) {
            Some(root) if root.is_hidden() && !root.value.is_blank() => out.push_str("\"string\""),
            Some(_) => out.push_str("\"dynamic\""),
            None => self.redactor.push_unmarked(out, value_type, None),
        }
    }
}
