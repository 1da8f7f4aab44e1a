//! Finds the objects that one change imports and another destroys.
//!
//! An import has read its object, so the two changes are matched by what names that object, and not
//! by its settings as a rename is.

use std::borrow::Cow;

use foldhash::HashMap;

use super::likeness::{IDENTIFIERS, hash};
use crate::json::Value;
use crate::secrets::Placeholder;

/// An id is often only a name, which another account or region may have too. These tell the two apart.
#[rustfmt::skip]
const SCOPES: [&str; 7] =
    ["arn", "account_id", "owner_id", "region", "location", "project", "subscription_id"];

/// These tell apart two objects of one account, as Helm releases of one name are by their namespaces.
const CONTAINERS: [&str; 2] = ["namespace", "database"];

/// A random value's id may be short, or the same for all. These tell two such values apart.
const RANDOM_VALUES: [&str; 3] = ["result", "min", "max"];

/// The starts of the ids that name their own account.
const FULL_IDS: [&str; 4] = ["arn:", "/subscriptions/", "projects/", "https://"];

/// The ends of the types that only join other objects. A create and an import may make up different ids for one.
const LINKS: [&str; 3] = ["_attachment", "_association", "_membership"];

/// The starts of types that manage the same objects as those with another start.
const SUCCESSORS: [(&str, &str); 9] = [
    ("aws_alb", "aws_lb"),
    ("aws_s3_bucket_object", "aws_s3_object"),
    ("aws_vpc_security_group_egress_rule", "aws_security_group_rule"),
    ("aws_vpc_security_group_ingress_rule", "aws_security_group_rule"),
    ("azurerm_app_service_plan", "azurerm_service_plan"),
    ("azurerm_app_service", "azurerm_web_app"),
    ("azurerm_linux_", "azurerm_"),
    ("azurerm_windows_", "azurerm_"),
    ("azurerm_sql_", "azurerm_mssql_"),
];

/// Hashes of the values by which a real object is known.
#[derive(Default)]
pub(super) struct ObjectNames {
    /// Two objects that share one of these are the same, unless their scopes disagree.
    names: Vec<u64>,
    /// The key and the value of each attribute that may tell it from an object of the same name.
    scopes: Vec<(&'static str, u64)>,
    /// Whether anything says which account, project or cluster it is in, or it is in none.
    pub is_placed: bool,
}

fn known_text(value: Value<'_>) -> Option<&str> {
    value.as_name().filter(|text| !Placeholder::is_in(text))
}

fn hash_in_any_case(text: &str) -> u64 {
    let is_lower = text.bytes().all(|it| it.is_ascii() && !it.is_ascii_uppercase());
    if is_lower { hash(text) } else { hash(text.to_lowercase()) }
}

fn family(resource_type: &str) -> Cow<'_, str> {
    let name = match resource_type.strip_suffix("_v1") {
        Some(name) if name.starts_with("kubernetes_") => name,
        _ => resource_type,
    };
    let mut renamed = SUCCESSORS
        .iter()
        .filter_map(|(start, other)| Some([*other, name.strip_prefix(start)?].concat()));
    renamed.next().map_or(name.into(), Cow::Owned)
}

impl ObjectNames {
    pub fn of(resource_type: &str, object: Value<'_>, identity: Option<Value<'_>>) -> ObjectNames {
        let (family, mut names) = (family(resource_type), Vec::new());
        let is_random = resource_type.starts_with("random_");
        let mut is_placed = is_random;
        let other_id = object.get(if is_random { "result" } else { "security_group_rule_id" });
        let ids = object.pick(IDENTIFIERS).into_iter().chain([other_id]).flatten();
        // Every random_password has the id "none".
        for text in ids.filter_map(known_text).filter(|text| *text != "none") {
            is_placed |= FULL_IDS.iter().any(|start| text.starts_with(start));
            // Azure ignores case in its ids.
            let lowered = text.starts_with("/subscriptions/").then(|| text.to_lowercase());
            names.push(hash((&family, lowered.as_deref().unwrap_or(text))));
        }
        let is_link = LINKS.iter().any(|end| resource_type.ends_with(end));
        for whole in identity.into_iter().chain(is_link.then_some(object)) {
            let members = whole.members().filter(|(key, value)| {
                !(value.is_blank() || SCOPES.contains(key) || is_link && *key == "id")
            });
            let texts = members.map(|(key, value)| Some((key, known_text(value)?)));
            let texts = texts.collect::<Option<Vec<_>>>().filter(|texts| !texts.is_empty());
            names.extend(texts.map(|texts| hash((&family, texts))));
        }
        let holders = [Some(object), identity].into_iter().flatten();
        let scopes = holders.flat_map(|it| SCOPES.into_iter().zip(it.pick(SCOPES)));
        let metadata = object.get("metadata").and_then(|it| it.elements().next());
        let scopes = scopes.chain([("uid", metadata.and_then(|it| it.get("uid")))]);
        let scopes = scopes.chain(CONTAINERS.into_iter().zip(object.pick(CONTAINERS)));
        let mut scopes: Vec<_> = scopes
            .filter_map(|(key, value)| Some((key, hash_in_any_case(known_text(value?)?))))
            .collect();
        is_placed |= scopes
            .iter()
            .any(|(key, _)| !matches!(*key, "region" | "location") && !CONTAINERS.contains(key));
        if is_random {
            let values = RANDOM_VALUES.into_iter().zip(object.pick(RANDOM_VALUES));
            scopes.extend(values.filter_map(|(key, value)| {
                Some((key, hash(value?.scalar_text().filter(|it| !Placeholder::is_in(it))?)))
            }));
        }
        ObjectNames { names, scopes, is_placed }
    }

    fn agrees_with(&self, other: &ObjectNames) -> bool {
        self.scopes.iter().all(|(key, value)| {
            let mut theirs = other.scopes.iter().filter(|it| it.0 == *key).peekable();
            theirs.peek().is_none() || theirs.any(|it| it.1 == *value)
        })
    }
}

/// Each destroyed object is compared with only so many imports of one name, which bounds the work.
const MOST_NAMESAKES: usize = 1024;

/// The position of each of the `destroys` whose object is imported, and that of its first import.
pub(super) fn imported_destroys<'a>(
    imports: impl Iterator<Item = (usize, &'a ObjectNames)>,
    destroys: impl Iterator<Item = (usize, &'a ObjectNames)>,
) -> Vec<[usize; 2]> {
    let mut by_name: HashMap<u64, Vec<(usize, &ObjectNames)>> = HashMap::default();
    for import in imports {
        import.1.names.iter().for_each(|&name| by_name.entry(name).or_default().push(import));
    }
    let pairs = destroys.filter_map(|(destroy, object)| {
        let namesakes = object.names.iter().filter_map(|name| by_name.get(name));
        let mut namesakes = namesakes.flat_map(|imports| imports.iter().take(MOST_NAMESAKES));
        Some([destroy, namesakes.find(|(_, import)| import.agrees_with(object))?.0])
    });
    pairs.collect()
}
