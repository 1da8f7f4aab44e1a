//! tfplan-moved. `tests/live/moved.rs` holds its blocks to Terraform.

use serde_json::{Value, json};

use crate::support::*;

fn entry(address: &str, change: Value) -> Value {
    json!({"address": address, "mode": "managed", "type": "t", "change": change})
}

fn delete(address: &str, before: Value) -> Value {
    entry(address, json!({"actions": ["delete"], "before": before, "after": null}))
}

fn create(address: &str, after: Value) -> Value {
    entry(
        address,
        json!({"actions": ["create"], "before": null, "after": after, "after_unknown": {"id": true}}),
    )
}

fn moved(flags: &str, entries: &[Value]) -> Run {
    let plan = json!({"format_version": "1.2", "planned_values": {}, "resource_changes": entries});
    feed(&format!("tfplan-moved {flags}"), plan.to_string())
}

fn pairs(flags: &str, entries: &[Value]) -> Vec<String> {
    let rows = moved(flags, entries).ok().rows();
    rows.iter()
        .map(|row| format!("{} > {}", row["from"].as_str().unwrap(), row["to"].as_str().unwrap()))
        .collect()
}

/// The `from > to` of each block.
fn blocks(run: Run) -> Vec<String> {
    let text = run
        .ok()
        .stdout
        .replace("moved {\n  from = ", "")
        .replace("\n  to   = ", " > ")
        .replace("\n}", "");
    text.lines().filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

#[test]
fn finds_a_renamed_module_and_count_to_for_each() {
    let rows = sh("tfplan-moved cases/rename.json").ok().rows();
    let first = json!({
        "kind": "move", "file": "cases/rename.json", "document": 1, "stack": "cases/rename",
        "from": "aws_subnet.private[0]", "to": "aws_subnet.private[\"a\"]", "type": "aws_subnet",
    });
    assert_eq!((rows.len(), &rows[0]), (5, &first));
    let subnets = [(0, 'a'), (1, 'b'), (2, 'c')]
        .map(|(index, key)| format!("aws_subnet.private[{index}] > aws_subnet.private[\"{key}\"]"));
    let expected = [&subnets[..], &["module.logs > module.logging".to_owned()]].concat();
    assert_eq!(blocks(sh("tfplan-moved --format hcl cases/rename.json")), expected);
}

#[test]
fn every_value_that_the_create_sets_and_knows_must_be_the_old_one() {
    let old = json!({"id": "1", "name": "n", "size": 1, "list": [1, 2], "map": {"a": 1, "b": 2}, "tags": {"x": "old"}, "note": ""});
    for (new, is_same) in [
        (json!({"name": "n"}), true),
        (
            json!({"name": "n", "size": null, "note": "", "tags": {"x": "new"}, "tags_all": {"y": 1}}),
            true,
        ),
        (json!({"name": "n", "list": [1, 2], "map": {"b": 2, "a": 1}}), true),
        (json!({"name": "n", "size": 2}), false),
        (json!({"name": "n", "size": "1"}), false),
        (json!({"name": "n", "list": [1]}), false),
        (json!({"name": "n", "list": []}), false),
        (json!({"name": "n", "map": {"a": 1}}), false),
        (json!({"note": "", "tags": {"x": "old"}}), false),
    ] {
        let found = pairs("", &[delete("t.old", old.clone()), create("t.new", new.clone())]);
        assert_eq!(found.len(), usize::from(is_same), "{new}");
    }
    let mut partly = create("t.new", json!({"map": {"a": 1}, "list": [1, null]}));
    partly["change"]["after_unknown"] = json!({"map": {"b": true}, "list": [false, true]});
    assert_eq!(pairs("", &[delete("t.old", old.clone()), partly]), ["t.old > t.new"]);
    let resized = [delete("t.old", old), create("t.new", json!({"name": "n", "size": 2}))];
    assert_eq!(pairs("--ignore size", &resized), ["t.old > t.new"]);
}

#[test]
fn another_type_another_stack_and_a_deposed_object_are_never_paired() {
    let (old, new) = (delete("t.old", json!({"name": "n"})), create("t.new", json!({"name": "n"})));
    for (field, value) in [("type", "u"), ("deposed", "abc"), ("mode", "data")] {
        let mut old = old.clone();
        old[field] = json!(value);
        assert_eq!(pairs("", &[old, new.clone()]), [""; 0], "{field}");
    }
    let plans = [old, new].map(|entry| {
        json!({"format_version": "1.2", "planned_values": {}, "resource_changes": [entry]})
            .to_string()
    });
    assert_eq!(feed("tfplan-moved", plans.concat()).ok().stdout, "");
    assert_eq!(
        feed("tfplan-moved --format hcl", plans.concat()).refuses(&["one stack"]).stdout,
        ""
    );
}

#[test]
fn a_secret_is_compared_and_never_written() {
    let marked = |mut entry: Value| {
        (entry["change"]["before_sensitive"], entry["change"]["after_sensitive"]) =
            (json!({"key": true}), json!({"key": true}));
        entry
    };
    let entries = [
        delete("t.a", json!({"key": "CANARY-1-x"})),
        create("t.b", json!({"key": "CANARY-2-x"})),
        create("t.c", json!({"key": "CANARY-1-x"})),
    ];
    let run = moved("", &entries.map(marked)).ok();
    assert_eq!((run.rows().len(), &run.rows()[0]["to"]), (1, &json!("t.c")));
    assert_eq!(canaries(&(run.stdout + &run.stderr)), [0; 0]);
}

#[test]
fn a_tie_is_a_warning_unless_tags_break_it() {
    let object = |name: &str| json!({"size": 1, "tags": {"Name": name}});
    let entries = |c: &str, d: &str| {
        [
            delete("t.a", object("a")),
            delete("t.b", object("b")),
            create("t.c", object(c)),
            create("t.d", object(d)),
        ]
    };
    assert_eq!(pairs("", &entries("b", "a")), ["t.a > t.d", "t.b > t.c"]);
    let run = moved("", &entries("x", "y")).ok();
    assert!(
        run.stdout.is_empty() && run.stderr.contains("t.a, t.b could be renamed to t.c, t.d"),
        "{}",
        run.stderr
    );
    // Each create is like only one delete, but both are like the same one.
    let rivals = [
        delete("t.a", json!({"x": 1, "y": 2})),
        create("t.b", json!({"x": 1})),
        create("t.c", json!({"y": 2})),
    ];
    assert_eq!(pairs("", &rivals), [""; 0]);
}

#[test]
fn a_module_gets_one_block_only_if_it_moves_whole() {
    let rename = |from: &str, to: &str| {
        [delete(from, json!({"name": from})), create(to, json!({"name": from}))]
    };
    let hcl = |entries: &[&[Value]]| blocks(moved("--format hcl", &entries.concat()));
    let x = rename("module.a[0].t.x", "module.b[0].t.x");
    assert_eq!(
        hcl(&[&x, &rename("module.a[1].module.m.t.y", "module.b[1].module.m.t.y")]),
        ["module.a > module.b"]
    );
    assert_eq!(
        hcl(&[&rename("module.a.t.x", "module.a[\"k\"].t.x")]),
        ["module.a > module.a[\"k\"]"]
    );
    let stays = |address: &str| [entry(address, json!({"actions": ["no-op"]}))];
    assert_eq!(hcl(&[&x, &stays("module.a[1].t.x")]), ["module.a[0] > module.b[0]"]);
    for other in ["module.a[0].t.y", "module.b[0].t.y"] {
        assert_eq!(hcl(&[&x, &stays(other)]), ["module.a[0].t.x > module.b[0].t.x"], "{other}");
    }
}

#[test]
fn no_block_comes_of_a_failed_plan_or_of_an_address_that_is_more_than_one() {
    let entries =
        [delete("t.a", json!({"x": 1})), create("t.b\n}\nresource \"t\" \"c\" {", json!({"x": 1}))];
    assert_eq!(moved("--format hcl", &entries).refuses(&["no address"]).stdout, "");
    let errored = "sed 's/\"errored\": *false/\"errored\":true/' cases/rename.json | tfplan-moved --format hcl";
    assert_eq!(sh(errored).exits(2).stdout, "");
}

#[test]
fn thousands_of_objects_are_told_apart_by_values_that_each_share_with_half_the_others() {
    let object = |number: usize| {
        (0..12).map(|bit| (format!("b{bit}"), json!(number >> bit & 1 == 1))).collect::<Value>()
    };
    let entries = (0..4096).flat_map(|it| {
        [
            delete(&format!("t.a[{it}]"), object(it)),
            create(&format!("t.b[{it}]"), object(4095 - it)),
        ]
    });
    let expected: Vec<String> =
        (0..4096).map(|it| format!("t.a[{it}] > t.b[{}]", 4095 - it)).collect();
    assert_eq!(pairs("", &entries.collect::<Vec<_>>()), expected);
}

#[test]
fn what_belongs_to_a_destroyed_object_is_not_renamed() {
    // One service goes and another comes. Their policies are unknown but for a name or a region.
    assert_eq!(sh("tfplan-moved big/plan.json").ok().stdout, "");

    let part = |mut entry: Value| {
        entry["type"] = json!("u");
        entry["change"]["after_unknown"] = json!({"parent": true});
        entry
    };
    let family = |name: &str| {
        let parents =
            [delete("t.a", json!({"id": "p", "name": "n"})), create("t.b", json!({"name": name}))];
        let parts = [
            delete("u.a", json!({"id": "c", "parent": "p", "size": 1})),
            create("u.b", json!({"size": 1})),
        ];
        [parents, parts.map(part)].concat()
    };
    assert_eq!(pairs("", &family("n")), ["t.a > t.b", "u.a > u.b"]);
    assert_eq!(pairs("", &family("another")), [""; 0]);
}

#[test]
fn a_part_of_an_object_that_stays_is_not_renamed_to_a_part_of_a_new_one() {
    let halves = |resource_type: &str, key: &str, known: Value| {
        let mut old = known.clone();
        (old["id"], old[key]) = (json!("logs"), json!("logs"));
        let mut halves = [delete("t.a", old), create("t.b", known)];
        halves[1]["change"]["after_unknown"][key] = json!(true);
        halves.iter_mut().for_each(|half| half["type"] = json!(resource_type));
        pairs("", &halves).len()
    };
    assert_eq!(halves("aws_s3_bucket_versioning", "bucket", json!({"status": "Enabled"})), 0);
    assert_eq!(
        halves("aws_flow_log", "vpc_id", json!({"region": "eu-west-1", "enabled": true})),
        0
    );
    assert_eq!(halves("random_password", "result", json!({"length": 16, "special": true})), 1);
}
