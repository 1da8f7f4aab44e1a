//! Seeded properties of the reader, the diff and the mask.

use std::collections::BTreeSet;

use crate::support::*;
use fastrand::Rng;
use serde_json::{Map, Value, json};

/// Makes values in which every leaf is a string of its own, so that each can be looked for.
struct Maker {
    random: Rng,
    made: usize,
}

const KEYS: [&str; 8] = ["a", "b", "name", "key", "x.y", "tags", "tags_all", "\"]"];

impl Maker {
    fn leaf(&mut self) -> Value {
        self.made += 1;
        json!(format!("<leaf {}>", self.made))
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.random.usize(if depth == 0 { 0..4 } else { 0..9 }) {
            0 => self.random.choice([json!(null), json!(""), json!([]), json!({})]).unwrap(),
            1..4 => self.leaf(),
            4..7 => self.object(depth),
            _ => (0..self.random.usize(1..5)).map(|_| self.value(depth - 1)).collect(),
        }
    }

    fn object(&mut self, depth: usize) -> Value {
        (0..self.random.usize(1..5))
            .map(|_| (self.random.choice(KEYS).unwrap(), self.value(depth - 1)))
            .collect()
    }

    fn edit(&mut self, value: &Value, is_root: bool) -> Value {
        match value {
            _ if !is_root && self.random.usize(..7) == 0 => self.value(2),
            Value::Array(elements) => {
                let mut edited: Vec<Value> =
                    elements.iter().map(|element| self.edit(element, false)).collect();
                let at = self.random.usize(..=edited.len());
                match self.random.usize(..6) {
                    0 => edited.insert(at, self.value(1)),
                    1 if at < edited.len() => drop(edited.remove(at)),
                    2 => self.random.shuffle(&mut edited),
                    _ => {}
                }
                edited.into()
            }
            Value::Object(members) => {
                let mut edited: Map<String, Value> = members
                    .iter()
                    .map(|(key, member)| (key.clone(), self.edit(member, false)))
                    .collect();
                match (self.random.usize(..6), self.random.choice(KEYS).unwrap()) {
                    (0, key) => drop(edited.insert(key.to_owned(), self.value(1))),
                    (1, key) => drop(edited.remove(key)),
                    _ => {}
                }
                edited.into()
            }
            _ => value.clone(),
        }
    }

    /// A mask for the value, and the leaves that it covers.
    fn mask(&mut self, value: &Value, covered: &mut BTreeSet<String>) -> Value {
        match value {
            _ if self.random.usize(..9) == 0 => {
                covered.extend(leaves(value));
                json!(true)
            }
            Value::Array(elements) => {
                elements.iter().map(|element| self.mask(element, covered)).collect()
            }
            Value::Object(members) => members
                .iter()
                .map(|(key, member)| (key.clone(), self.mask(member, covered)))
                .collect(),
            _ => json!(false),
        }
    }
}

fn leaves(value: &Value) -> BTreeSet<String> {
    let text = value.to_string();
    text.split('<').skip(1).map(|rest| format!("<{}>", rest.split('>').next().unwrap())).collect()
}

/// The attributes of each change.
fn flatten(changes: &[Value]) -> Vec<Value> {
    let entries: Vec<Value> =
        changes.iter().map(|change| json!({"address": "a.b", "change": change})).collect();
    let rows = feed("tfplan-flatten", json!({"resource_changes": entries}).to_string()).ok().rows();
    assert_eq!(rows.len(), changes.len());
    rows
}

fn update(before: &Value, after: &Value, [before_mask, after_mask]: [Value; 2]) -> Value {
    json!({"actions": ["update"], "before": before, "after": after, "before_sensitive": before_mask, "after_sensitive": after_mask})
}

#[test]
fn no_changed_leaf_is_missing_from_the_rows() {
    let mut maker = Maker { random: Rng::with_seed(3), made: 0 };
    let changes: Vec<Value> = (0..1500)
        .map(|_| {
            let before = maker.object(4);
            update(&before, &maker.edit(&before, true), [json!({}), json!({})])
        })
        .collect();
    let mut checked = 0;
    for (change, row) in changes.iter().zip(flatten(&changes)) {
        let entries = row["attributes"].as_array().unwrap();
        for (side, other) in [("before", "after"), ("after", "before")] {
            let shown: BTreeSet<String> =
                entries.iter().flat_map(|entry| leaves(&entry[side])).collect();
            for leaf in leaves(&change[side]).difference(&leaves(&change[other])) {
                assert!(shown.contains(leaf), "{leaf} is missing\n{change}\n{row}");
                checked += 1;
            }
        }
        let says_equal = entries.iter().map(|entry| &entry["change"]).eq(["invisible"]);
        // At the top level, to lack an attribute is to have it null.
        let set = |side: &str| {
            change[side]
                .as_object()
                .unwrap()
                .iter()
                .filter(|(_, value)| !value.is_null())
                .collect::<Vec<_>>()
        };
        assert_eq!(says_equal, set("before") == set("after"), "{change}\n{row}");
    }
    assert!(checked > 3000, "{checked}");
}

#[test]
fn no_marked_string_is_printed() {
    let mut maker = Maker { random: Rng::with_seed(4), made: 0 };
    let (changes, secrets): (Vec<Value>, Vec<BTreeSet<String>>) = (0..1500)
        .map(|round| {
            let mut secrets = BTreeSet::new();
            let mut before = maker.object(4);
            let mut after = maker.edit(&before, true);
            let masks = [maker.mask(&before, &mut secrets), maker.mask(&after, &mut secrets)];
            for (side, secret) in [&mut before, &mut after].into_iter().zip(&secrets) {
                let document = json!({"in": secret, "round": maker.leaf()}).to_string();
                side["copies"] = json!({secret: [{"name": secret}], "text": format!("a {secret} b"), "document": document});
            }
            let mut change = update(&before, &after, masks);
            change["actions"][0] = ["update", "create", "delete"][round % 3].into();
            (change, secrets)
        })
        .unzip();
    assert!(secrets.iter().map(BTreeSet::len).sum::<usize>() > 3000);
    for ((change, secrets), row) in changes.iter().zip(secrets).zip(flatten(&changes)) {
        assert!(leaves(&row).is_disjoint(&secrets), "{change}\n{row}");
    }
}

#[test]
fn any_key_order_gives_the_same_rows() {
    let mut random = Rng::with_seed(5);
    for scenario in ["actions", "lists", "embedded", "secrets", "tofu"] {
        for (tool, file) in [
            ("tfplan-flatten --drift --unchanged", "plan.json"),
            ("tfstate-cat", "terraform.tfstate"),
            ("tfstate-cat -a", "state-show.json"),
        ] {
            // Sections leave in the order in which they come.
            let (command, file) = (format!("{tool} | sort"), format!("{scenario}/{file}"));
            let expected = feed(&command, read(&file)).stdout;
            assert!(expected.lines().count() > 3 && !expected.contains(r#""kind":"error""#));
            let document = read_json(&file);
            for reordered in [
                format!("{document:#}"),
                shuffled(&document, &mut random),
                shuffled(&document, &mut random),
            ] {
                assert!(feed(&command, reordered).stdout == expected, "{tool} {file}");
            }
        }
    }
}

#[test]
fn any_thread_count_gives_the_same_bytes() {
    let broken = String::from_utf8(read("big/plan.json")).unwrap().replacen(
        r#""actions":["delete"],"before":{"#,
        r#""actions":["delete"],"before":{,"#,
        1,
    );
    for command in [
        "tfplan-flatten --drift --unchanged big/plan.json errored/plan.json - big/create-plan.json terragrunt",
        "tfplan-flatten -a big/create-plan.json | tfplan-filter --ignore tags",
        "tfstate-cat -a big/terraform.tfstate big/state-show.json",
        "tfstate-gaps --by-type --blanks big/terraform.tfstate",
    ] {
        let [one, others @ ..] =
            [1, 2, 7].map(|threads| feed(&format!("{command} -j {threads}"), &broken));
        assert!(one.stdout.len() > 1000, "{command}");
        assert!(
            others.iter().all(|other| (&other.stdout, &other.stderr) == (&one.stdout, &one.stderr)),
            "{command}"
        );
    }
}
