//! Recognizes drift that only echoes another resource of the stack, such as the `ingress` that a
//! security group gains from a separate rule.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use serde_json::Value;

use super::reading::PlanReading;
use crate::engine::Replay;
use crate::json::{self, RawMembers, json_of};
use crate::saved::{EntryList, SavedPlan};
use crate::secrets::Placeholder;

/// An attribute that other resources fill in.
struct EchoedAttribute {
    resource_type: &'static str,
    name: &'static str,
    /// The attribute by which those resources name this one.
    identifier: &'static str,
    /// Their types, and their attribute that holds that name. Azure's `id` holds it as its start.
    owners: &'static [&'static str],
    link: &'static str,
    /// Their attribute that a string of this one repeats. An object repeats theirs by name.
    repeats: &'static str,
}

#[rustfmt::skip]
const ECHOED: [EchoedAttribute; 14] = {
    const fn echoed([resource_type, name, identifier]: [&'static str; 3], owners: &'static [&'static str], [link, repeats]: [&'static str; 2]) -> EchoedAttribute {
        EchoedAttribute { resource_type, name, identifier, owners, link, repeats }
    }
    [
        echoed(["aws_security_group", "ingress", "id"], &["aws_security_group_rule", "aws_vpc_security_group_ingress_rule"], ["security_group_id", ""]),
        echoed(["aws_security_group", "egress", "id"], &["aws_security_group_rule", "aws_vpc_security_group_egress_rule"], ["security_group_id", ""]),
        echoed(["aws_iam_role", "inline_policy", "name"], &["aws_iam_role_policy"], ["role", ""]),
        echoed(["aws_iam_role", "managed_policy_arns", "name"], &["aws_iam_role_policy_attachment"], ["role", "policy_arn"]),
        echoed(["aws_route_table", "route", "id"], &["aws_route"], ["route_table_id", ""]),
        echoed(["aws_s3_bucket", "policy", "id"], &["aws_s3_bucket_policy"], ["bucket", "policy"]),
        echoed(["aws_sqs_queue", "policy", "id"], &["aws_sqs_queue_policy"], ["queue_url", "policy"]),
        echoed(["azurerm_network_security_group", "security_rule", "id"], &["azurerm_network_security_rule"], ["id", ""]),
        echoed(["azurerm_route_table", "route", "id"], &["azurerm_route"], ["id", ""]),
        echoed(["azurerm_route_table", "subnets", "id"], &["azurerm_subnet_route_table_association"], ["route_table_id", "subnet_id"]),
        echoed(["azurerm_virtual_network", "subnet", "id"], &["azurerm_subnet"], ["id", ""]),
        echoed(["azurerm_key_vault", "access_policy", "id"], &["azurerm_key_vault_access_policy"], ["key_vault_id", ""]),
        echoed(["google_bigquery_dataset", "access", "dataset_id"], &["google_bigquery_dataset_access"], ["dataset_id", ""]),
        echoed(["google_container_cluster", "node_pool", "name"], &["google_container_node_pool"], ["cluster", ""]),
    ]
};

pub enum StoredChanges {
    Saved(Arc<SavedPlan>),
    Json(Arc<Replay>),
}

/// The resources of a plan that may account for drift. They include no-ops, so they are read on demand.
pub struct EchoOwners {
    plan: StoredChanges,
    /// For each of [`ECHOED`], the objects as they are now, by the resource that they name.
    objects: [OnceLock<HashMap<String, Vec<Value>>>; ECHOED.len()],
}

/// Drift that is an echo if other resources account for all that it adds. It holds real values.
pub struct PossibleEcho {
    owners: Arc<EchoOwners>,
    /// The position in [`ECHOED`], the name of the drifted resource, and one added element.
    added: Vec<(usize, String, Value)>,
}

fn parsed(value: json::Value<'_>) -> Value {
    serde_json::from_str(&json_of(value)).unwrap_or_default()
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || *value == "" || value.as_array().is_some_and(Vec::is_empty)
}

fn is_masked(value: &Value) -> bool {
    match value {
        Value::Array(elements) => elements.iter().any(is_masked),
        Value::Object(members) => members.values().any(is_masked),
        value => value.as_str().and_then(Placeholder::of_text).is_some(),
    }
}

/// The elements of a list, or a lone value as one.
fn elements(value: &Value) -> &[Value] {
    match value {
        Value::Array(elements) => elements,
        value if is_blank(value) => &[],
        value => std::slice::from_ref(value),
    }
}

impl PossibleEcho {
    /// `None` if the drift alters any other attribute, takes anything away, or adds what is masked.
    pub fn of(
        resource_type: &str,
        sides: [Option<json::Value<'_>>; 2],
        owners: impl FnOnce() -> Option<Arc<EchoOwners>>,
    ) -> Option<PossibleEcho> {
        ECHOED.iter().find(|it| it.resource_type == resource_type)?;
        let mut added = Vec::new();
        for (name, values) in json::join([Some(sides[0]?), Some(sides[1]?)]) {
            match values.map(|it| it.filter(|it| !it.is_blank())) {
                [None, None] => continue,
                [Some(old), Some(new)] if old.equals(new) => continue,
                _ => {}
            }
            let echoed = ECHOED
                .iter()
                .position(|it| (it.resource_type, it.name) == (resource_type, name))?;
            let identifier = sides[1]?.get(ECHOED[echoed].identifier)?.as_str()?;
            let [old, new] = values.map(|it| it.map(parsed).unwrap_or_default());
            let is_kept = |old: &Value| {
                let replaces = |new: &Value| {
                    old == new || old["name"].is_string() && old["name"] == new["name"]
                };
                elements(&new).iter().any(replaces) || new.is_string()
            };
            elements(&old).iter().all(is_kept).then_some(())?;
            let fresh = elements(&new).iter().filter(|it| !elements(&old).contains(it));
            added.extend(fresh.map(|it| (echoed, identifier.to_owned(), it.clone())));
        }
        (!added.is_empty() && !added.iter().any(|it| is_masked(&it.2))).then_some(())?;
        Some(PossibleEcho { owners: owners()?, added })
    }

    pub fn is_echo(&self) -> bool {
        self.added.iter().all(|(echoed, identifier, element)| {
            let EchoedAttribute { resource_type, name, repeats, .. } = ECHOED[*echoed];
            let owners =
                self.owners.objects(*echoed).get(identifier).map_or(&[][..], Vec::as_slice);
            let has_member = |owner: &Value, key: &str, value: &Value| {
                is_blank(value)
                    || is_same(value, &owner[key])
                    || *value == owner[format!("destination_{key}")]
            };
            match element.as_object() {
                _ if resource_type == "aws_security_group" => {
                    is_made_by_rules(name, element, owners)
                }
                Some(members) => owners
                    .iter()
                    .any(|it| members.iter().all(|(key, value)| has_member(it, key, value))),
                None => owners.iter().any(|it| is_same(element, &it[repeats])),
            }
        })
    }
}

/// Whether two values are equal, or are two spellings of one JSON document.
fn is_same(a: &Value, b: &Value) -> bool {
    let document = |it: &Value| serde_json::from_str::<Value>(it.as_str()?).ok();
    a == b || document(a).is_some_and(|a| Some(a) == document(b))
}

/// AWS joins the rules with the same ports into one element, so each of its sources needs a rule.
fn is_made_by_rules(direction: &str, element: &Value, rules: &[Value]) -> bool {
    let has_same_ports = |rule: &&Value| {
        let protocol = [&rule["protocol"], &rule["ip_protocol"]].contains(&&element["protocol"]);
        let ports = ["from_port", "to_port"].iter().all(|it| rule[it] == element[it]);
        protocol
            && (ports || element["protocol"] == "-1")
            && (rule["type"].is_null() || rule["type"] == direction)
    };
    let rules = Vec::from_iter(rules.iter().filter(has_same_ports));
    // A group may be written with its account, as in `123456789012/sg-1`.
    let plain = |it: &Value| {
        it.as_str()
            .map(|it| it.split_once("/sg-").map_or(it.to_owned(), |it| format!("sg-{}", it.1)))
    };
    let is_given = |source: &Value, names: [&str; 2]| {
        let mut given =
            rules.iter().flat_map(|rule| names.into_iter().flat_map(|name| elements(&rule[name])));
        given.any(|it| plain(it) == plain(source))
    };
    let is_own = |rule: &&Value| {
        let groups =
            ["source_security_group_id", "referenced_security_group_id"].map(|it| plain(&rule[it]));
        rule["self"] == true || groups.contains(&plain(&rule["security_group_id"]))
    };
    let sources = [
        ("cidr_blocks", ["cidr_blocks", "cidr_ipv4"]),
        ("ipv6_cidr_blocks", ["ipv6_cidr_blocks", "cidr_ipv6"]),
        ("prefix_list_ids", ["prefix_list_ids", "prefix_list_id"]),
        ("security_groups", ["source_security_group_id", "referenced_security_group_id"]),
    ];
    !rules.is_empty()
        && (element["self"] != true || rules.iter().any(is_own))
        && sources
            .iter()
            .all(|(list, names)| elements(&element[list]).iter().all(|it| is_given(it, *names)))
}

impl EchoOwners {
    pub fn new(plan: StoredChanges) -> EchoOwners {
        EchoOwners { plan, objects: Default::default() }
    }

    /// An object that cannot be read is left out, and so accounts for nothing.
    fn objects(&self, echoed: usize) -> &HashMap<String, Vec<Value>> {
        let EchoedAttribute { resource_type, identifier, owners, link, .. } = ECHOED[echoed];
        let types = [owners, &[resource_type]].concat();
        self.objects[echoed].get_or_init(|| {
            let mut objects = HashMap::<String, Vec<Value>>::default();
            let mut namesakes = HashMap::<String, usize>::default();
            let mut add = |entry: Value| {
                let (object, is_owner) =
                    (&entry["change"]["before"], entry["type"] != resource_type);
                match object[if is_owner { link } else { identifier }].as_str() {
                    _ if entry["mode"] != "managed" => {}
                    Some(name) if is_owner => {
                        let parent = name.rsplitn(3, '/').nth(2).filter(|_| link == "id");
                        objects
                            .entry(parent.unwrap_or(name).to_owned())
                            .or_default()
                            .push(object.clone())
                    }
                    Some(name) => *namesakes.entry(name.to_owned()).or_default() += 1,
                    None => {}
                }
            };
            match &self.plan {
                StoredChanges::Saved(plan) => {
                    let reading = PlanReading::default();
                    for entry in plan.entries(EntryList::Changes) {
                        if plan.kind_of(entry).is_some_and(|(_, name)| types.contains(&name)) {
                            add(plan
                                .decode(entry, reading.hints(), |it, _| Ok(parsed(it)))
                                .unwrap_or_default());
                        }
                    }
                }
                StoredChanges::Json(replay) => {
                    _ = replay.split(|splitter| {
                        splitter.members(|splitter, key| match key {
                            "resource_changes" => splitter.elements(|splitter| {
                                let entry = splitter.take()?.bytes;
                                let name = RawMembers::find_value(entry, "type")
                                    .and_then(|it| it.split(|it| *it == b'"').nth(1));
                                if types.iter().any(|it| Some(it.as_bytes()) == name) {
                                    add(serde_json::from_slice(entry).unwrap_or_default());
                                }
                                Ok(())
                            }),
                            _ => splitter.skip(),
                        })
                    })
                }
            }
            // Two accounts may each have a role of one name, and a plan does not say which an owner means.
            objects.retain(|name, _| namesakes.get(name).is_none_or(|count| *count == 1));
            objects
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Schemas;

    #[test]
    fn the_providers_have_every_type_and_attribute_of_the_table() {
        let schemas = Schemas::default();
        let has = |resource_type: &str, name: &str| {
            let provider = resource_type.split('_').next().unwrap();
            let provider = format!("registry.terraform.io/hashicorp/{provider}");
            schemas.get(&provider, "managed", resource_type).unwrap().attribute(name).is_some()
        };
        for EchoedAttribute { resource_type, name, identifier, owners, link, repeats } in ECHOED {
            assert!(has(resource_type, name) && has(resource_type, identifier), "{resource_type}");
            for owner in owners {
                assert!(has(owner, link) && (repeats.is_empty() || has(owner, repeats)), "{owner}");
            }
        }
    }
}
