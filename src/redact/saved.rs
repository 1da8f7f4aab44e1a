//! Spells a saved plan as `show -json` would, secrets and all, to be copied like any other.
//!
//! The file has no `planned_values`, which are its changes' new sides, and its prior state is raw.

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;

use crate::engine::{Event, Part};
use crate::error::Result;
use crate::input::Input;
use crate::json::{MAX_DEPTH, Parser, Value, json_of, push_list, push_string, quoted};
use crate::path::module_of;
use crate::plan::{PlanReading, hints};
use crate::row::InstanceKey;
use crate::saved::{Archive, List, SavedPlan, withholding};
use crate::secrets::{Masker, Policy, Rules, Side, Subject};
use crate::state::{self, Contents, Object, StateReading, Stored};

pub fn to_json(archive: Archive, plan: &SavedPlan, reading: &PlanReading<'_>) -> Result<String> {
    let prior = prior_values(archive.prior_state()?, plan, reading)?;
    drop(archive);
    let planned = planned_values(plan, reading, &prior.versions)?;
    let mut json = plan.to_json(hints(reading))?;
    json.pop();
    json.push_str(",\"planned_values\":");
    planned.push_to(&mut json);
    if !prior.modules.is_empty() || !prior.outputs.is_empty() {
        json.push_str(",\"prior_state\":{\"format_version\":\"1.0\",\"terraform_version\":");
        push_string(&mut json, &plan.terraform_version);
        json.push_str(",\"values\":");
        prior.push_to(&mut json);
        json.push('}');
    }
    Ok(json + "}")
}

/// The `values` of a state, or `planned_values`.
#[derive(Default)]
struct Values {
    /// Each as a member of an object.
    outputs: Vec<String>,
    /// The resources of each module, by its address and those of the modules above it.
    modules: BTreeMap<Vec<String>, Vec<String>>,
    /// The schema version of each type.
    versions: HashMap<String, String>,
}

impl Values {
    fn add(&mut self, module: Option<&str>, resource: String) {
        let module = module.unwrap_or_default();
        // A key may hold `.module.` too, and then what comes before it is no module's address.
        let parents = module.match_indices(".module.").take(MAX_DEPTH).map(|(at, _)| &module[..at]);
        let parents = parents.filter(|it| module_of(&format!("{it}.a.b")) == Some(it));
        let mut path = Vec::new();
        for address in parents.chain([module]).filter(|address| !address.is_empty()) {
            self.modules.entry(path.clone()).or_default();
            path.push(address.to_owned());
        }
        self.modules.entry(path).or_default().push(resource);
    }

    fn push_to(&self, out: &mut String) {
        out.push('{');
        if !self.outputs.is_empty() {
            out.extend(["\"outputs\":{", &self.outputs.join(","), "},"]);
        }
        out.push_str("\"root_module\":{");
        // A module comes right after its parent or its parent's earlier descendants.
        let mut depth = 0;
        for (path, resources) in &self.modules {
            if let Some(address) = path.last() {
                if path.len() > depth {
                    out.push_str(if out.ends_with('{') { "" } else { "," });
                    out.push_str("\"child_modules\":[");
                } else {
                    out.extend([&"}]".repeat(depth - path.len()), "},"]);
                }
                out.extend(["{\"address\":", &quoted(address)]);
                depth = path.len();
            }
            if !resources.is_empty() {
                out.push_str(if out.ends_with('{') { "" } else { "," });
                out.extend(["\"resources\":[", &resources.join(","), "]"]);
            }
        }
        out.extend([&"}]".repeat(depth), "}}"]);
    }
}

/// An object of the members that are there, each given as JSON.
fn object<'k>(members: impl IntoIterator<Item = (&'k str, Option<String>)>) -> String {
    let members = members.into_iter().filter_map(|(key, json)| Some((key, json?)));
    let mut out = String::new();
    push_list(&mut out, ['{', '}'], members, |out, (key, json)| {
        out.extend(["\"", key, "\":", &json])
    });
    out
}

fn spelled(value: Option<Value<'_>>) -> Option<String> {
    value.map(json_of)
}

fn planned_values(
    plan: &SavedPlan,
    reading: &PlanReading<'_>,
    versions: &HashMap<String, String>,
) -> Result<Values> {
    let (mut values, mut json, mut parser) = (Values::default(), String::new(), Parser::default());
    for entry in plan.entries(List::Changes).iter().chain(plan.entries(List::Outputs)) {
        if matches!(entry.actions, ["delete" | "forget" | "open"]) {
            continue;
        }
        json.clear();
        plan.push_entry(&mut json, entry, hints(reading))?;
        let document = parser.parse_text(&json)?;
        let root = document.root();
        let [after, mask, withheld, unknown] = root.get("change").unwrap_or(root).pick([
            "after",
            "after_sensitive",
            "after_withheld",
            "after_unknown",
        ]);
        if entry.list == List::Outputs {
            let known = after.filter(|_| !unknown.is_some_and(Value::holds_true));
            let output = object([("sensitive", spelled(mask)), ("value", spelled(known))]);
            values.outputs.push(format!("{}:{output}", quoted(plan.name(entry)?)));
        } else if root.get("deposed").is_none() {
            let [module, resource_type] =
                ["module_address", "type"].map(|key| root.get(key).and_then(Value::as_str));
            let names = ["address", "mode", "type", "name", "index", "provider_name"];
            let members = names.map(|key| (key, spelled(root.get(key)))).into_iter().chain([
                ("schema_version", resource_type.and_then(|it| versions.get(it).cloned())),
                ("values", spelled(after)),
                ("sensitive_values", spelled(mask)),
                ("values_withheld", spelled(withheld)),
            ]);
            values.add(module, object(members));
        }
    }
    Ok(values)
}

/// What the state reader makes of one object or output.
enum Prior {
    Object { module: Option<String>, version: Option<(String, String)>, json: String },
    Output(String),
}

fn prior_values(state: Vec<u8>, plan: &SavedPlan, reading: &PlanReading<'_>) -> Result<Values> {
    let input = Input::new(String::new(), || Ok(Box::new(Cursor::new(state))));
    let schemas = reading.schemas.clone();
    let options = StateReading { contents: Contents::Both, schemas, ..StateReading::default() };
    let work = |found: &mut Vec<Prior>, stored: Stored<'_>| {
        found.push(match stored {
            Stored::Object(object) => prior_object(&object, plan, reading)?,
            Stored::Output(output) => {
                let members = [
                    ("sensitive", Some(output.side.is_flagged.to_string())),
                    ("value", spelled(output.side.value)),
                    ("type", spelled(output.value_type)),
                ];
                Prior::Output(format!("{}:{}", quoted(output.name), object(members)))
            }
        });
        Ok(())
    };
    let mut values = Values::default();
    state::read(std::iter::once(Ok(input)), &options, 1, work, |event| {
        let found = match event {
            Event::Part(Part::Batch(found)) => found,
            Event::Failed(error) => return Err(error),
            _ => Vec::new(),
        };
        for prior in found {
            match prior {
                Prior::Output(member) => values.outputs.push(member),
                Prior::Object { module, version, json } => {
                    values.versions.extend(version);
                    values.add(module.as_deref(), json);
                }
            }
        }
        Ok(())
    })?;
    Ok(values)
}

fn prior_object(stored: &Object<'_>, plan: &SavedPlan, reading: &PlanReading<'_>) -> Result<Prior> {
    let (identity, version) = (&stored.identity, spelled(stored.schema_version));
    let (provider, resource_type) =
        (identity.provider.as_deref().unwrap_or_default(), identity.type_name());
    let only_marks = Policy { rules: Rules::MarksOnly, ..Policy::default() };
    let masker =
        Masker::new(&only_marks, Subject::Resource(""), [Side::default(), stored.side], true);
    let mut mask = String::new();
    match masker.roots()[1].filter(|root| root.holds_marks()) {
        Some(root) => root.push_mask(&mut mask),
        None => mask.push_str("{}"),
    }
    let lacks_marks = !plan.stores_marks(&identity.mode)
        && reading.schemas.get(provider, &identity.mode, resource_type).is_none();
    let withheld = stored.side.value.filter(|_| lacks_marks);
    let withheld = withheld.map(|value| withholding(value, provider, resource_type)).transpose()?;
    let index = identity.index.as_ref().map(|index| match index {
        InstanceKey::Count(count) => count.to_string(),
        InstanceKey::Key(key) => quoted(key),
    });
    let json = object([
        ("address", Some(quoted(&identity.address))),
        ("mode", Some(quoted(&identity.mode))),
        ("type", Some(quoted(resource_type))),
        ("name", identity.name.as_deref().map(quoted)),
        ("index", index),
        ("provider_name", Some(quoted(provider))),
        ("schema_version", version.clone()),
        ("values", spelled(stored.side.value)),
        ("sensitive_values", Some(mask)),
        (
            "values_withheld",
            withheld.and_then(|(mask, _)| spelled(Some(mask.to_document().root()))),
        ),
        ("depends_on", spelled(stored.dependencies)),
        ("tainted", stored.tainted.then(|| "true".to_owned())),
        ("deposed_key", identity.deposed.as_deref().map(quoted)),
    ]);
    let version =
        version.filter(|_| identity.mode == "managed").map(|it| (resource_type.to_owned(), it));
    Ok(Prior::Object { module: identity.module.as_deref().map(str::to_owned), version, json })
}
