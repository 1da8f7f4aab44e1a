//! Says in plain words which resource an entry is, and why it changes.

use super::entry::ReportEntry;
use super::model::Report;
use super::modules::WholeModule;
use super::section::action_word;
use super::text::{Text, Tone, clip, quoted};
use crate::row::{Action, ReplaceOrder, Resource, Source};

/// An entry's address, then its name, group, location and stack where it has them.
pub fn identity(report: &Report, entry: &ReportEntry, tone: Tone) -> Text {
    let Resource { address, resource_name, resource_group, location, .. } = &entry.resource;
    let known = [resource_name, resource_group, location].map(|value| value.cell().plain());
    let known = known.iter().filter(|text| !text.is_empty());
    let known =
        Text::join("\u{a0}·\u{a0}", known.map(|text| quoted(Tone::Faint, &clip(text, 100))));
    quoted(tone, address).then("  ", known.then(" ", report.in_stack(entry.stack)))
}

pub fn module_identity(report: &Report, module: &WholeModule<'_>) -> Text {
    quoted(Tone::Strong, module.address).then("  ", report.in_stack(module.entries[0].1.stack))
}

/// One address that several stacks change alike: `a.b × 40 stacks: dev, prod and 38 more`.
pub fn repeated(report: &Report, entries: &[&ReportEntry], tone: Tone, most_names: usize) -> Text {
    let address =
        entries.first().map(|entry| quoted(tone, &entry.resource.address)).unwrap_or_default();
    let names = entries.iter().map(|entry| report.stacks[entry.stack].name.as_str());
    let count = Text::new(Tone::Cyan, format!("×\u{a0}{}\u{a0}stacks", entries.len()));
    let names =
        if most_names > 0 { Text::list(Tone::Cyan, most_names, names) } else { Text::default() };
    address.then("  ", count).then(": ", names)
}

/// Why it changes, in which order, and what else happens to it.
pub fn explanation(resource: &Resource) -> Text {
    let say = |words: &'static str| Text::new(Tone::Plain, words);
    let (action, actions) = (resource.action, &resource.actions);
    let parts = [
        (resource.source == Source::Drift && action == Action::Delete)
            .then(|| say("destroyed outside Terraform")),
        (resource.source == Source::Deferred)
            .then(|| Text::new(Tone::Plain, format!("{} deferred", action_word(action)))),
        (action == Action::Invoke)
            .then(|| say("runs during apply, and the plan does not say what it does")),
        (action == Action::Other).then(|| {
            say("its actions are ").quote(Tone::Plain, &serde_json::json!(actions).to_string())
        }),
        resource.deposed.as_ref().map(|key| {
            let object = say("deposed object ").quote(Tone::Plain, key);
            object.say(Tone::Plain, ", left over from a replacement that failed")
        }),
        reason(resource),
        resource.replace_order.map(|order| say(replace_order(order))),
        resource.previous_address.as_ref().map(|from| say("moved from ").quote(Tone::Plain, from)),
        (resource.importing && action != Action::Import).then(|| match action {
            Action::Replace => Text::new(Tone::Red, "the object is imported only to be replaced"),
            _ => say("imported first"),
        }),
    ];
    Text::join("; ", parts.into_iter().flatten())
}

/// The fields that another tool has added.
pub fn extras(fields: &[(String, String)]) -> Text {
    let fields = fields.iter().filter(|(_, value)| !value.is_empty());
    Text::join(", ", fields.map(|(name, value)| quoted(Tone::Cyan, &format!("{name}: {value}"))))
}

fn reason(resource: &Resource) -> Option<Text> {
    let because = Text::new(Tone::Plain, "because ");
    let paths = &resource.replace_paths;
    let words = match resource.reason.as_deref() {
        None | Some("replace_because_cannot_update") if !paths.is_empty() => {
            let paths = Text::list(Tone::Plain, 4, paths.iter().map(|path| path.as_str()));
            return Some(because.then("", paths).say(Tone::Plain, " cannot change in place"));
        }
        None => return None,
        Some(reason) => match plain_reason(reason) {
            Some(words) => words,
            None => return Some(because.say(Tone::Plain, "of ").quote(Tone::Plain, reason)),
        },
    };
    Some(because.say(Tone::Plain, words))
}

fn plain_reason(reason: &str) -> Option<&'static str> {
    Some(match reason {
        "replace_because_cannot_update" => "the provider cannot change it in place",
        "replace_because_tainted" => "it is tainted",
        "replace_by_request" => "-replace asks for it",
        "replace_by_triggers" => "something in its replace_triggered_by changes",
        "delete_because_no_resource_config" => "it is no longer in the configuration",
        "delete_because_no_module" => "its module instance is no longer in the configuration",
        "delete_because_wrong_repetition" => "its use of count or for_each has changed",
        "delete_because_count_index" => "its index is out of range for count",
        "delete_because_each_key" => "its key is no longer in for_each",
        "delete_because_no_move_target" => {
            "it moves to an address that is not in the configuration"
        }
        "delete_because_enabled_false" => "its enabled argument is false",
        "read_because_config_unknown" => "its configuration has values that are not yet known",
        "read_because_dependency_pending" => "it depends on something with changes pending",
        "read_because_check_nested" => "a check block needs it",
        "forgot_because_lifecycle_destroy_in_config" => "its lifecycle has destroy = false",
        "forgot_because_lifecycle_destroy_in_state" => "its state records destroy = false",
        "instance_count_unknown" => "its count or for_each is not yet known",
        "resource_config_unknown" => "its configuration is not yet known",
        "provider_config_unknown" => "its provider's configuration is not yet known",
        "deferred_prereq" => "it depends on something deferred",
        "absent_prereq" => "it depends on something that does not exist yet",
        _ => return None,
    })
}

fn replace_order(order: ReplaceOrder) -> &'static str {
    match order {
        ReplaceOrder::DestroyThenCreate => "destroyed first, then created",
        ReplaceOrder::CreateThenDestroy => "created first, then the old one destroyed",
        ReplaceOrder::CreateThenForget => "created first, then the old one forgotten",
        ReplaceOrder::ForgetThenCreate => "forgotten first, then a new one created",
    }
}
