//! Nothing slips past a gate: every change has a row, and every plan is read once and in one way.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

fn changes(plan: impl AsRef<[u8]>) -> Vec<String> {
    feed("tfplan-flatten -a", plan).ok().rows().iter().map(spell).collect()
}

fn changes_between(before: Value, after: Value) -> Vec<String> {
    changes(update_of(&json!({"v": before}).to_string(), &json!({"v": after}).to_string()))
}

fn kinds(changes: &[String]) -> Vec<&str> {
    changes.iter().map(|change| change.split(':').next().unwrap()).collect()
}

#[test]
fn blocks_that_are_edited_and_change_order_are_reordered() {
    let listed = changes(read("cases/reordered-and-edited.json"));
    assert!(
        listed.contains(&"reordered ordered_cache_behavior: [0,1] -> [1,0]".to_owned()),
        "{listed:?}"
    );
    let replaced = |after: Value| {
        let before = json!({"v": [{"id": "1", "port": 22}, {"id": "2", "port": 80}]});
        let unknown = json!({"v": vec![json!({"id": true}); after.as_array().unwrap().len()]});
        let change = json!({"actions": ["update"], "before": before, "after": {"v": after}, "after_unknown": unknown});
        kinds(&changes(plan_of(&change.to_string()))).contains(&"reordered v")
    };
    assert!(replaced(json!([{"port": 80}, {"port": 22}])));
    assert!(!replaced(json!([{"port": 80, "udp": true}, {"port": 22}, {"port": 80}])));
}

#[test]
fn insertions_alone_are_no_reordering_however_long_the_list() {
    let old: Vec<usize> = (0..900).map(|n| n % 3).collect();
    let new = [&[2], &old[..], &[1]].concat();
    assert_eq!(kinds(&changes_between(json!(old), json!(new))), ["added v[0]", "added v[901]"]);
}

#[test]
fn reordered_secrets_show_their_positions() {
    let masks = r#""before_sensitive":{"v":[true,true]},"after_sensitive":{"v":[true,true]}"#;
    let change = format!(
        r#"{{"actions":["update"],"before":{{"v":["a","b"]}},"after":{{"v":["b","a"]}},{masks}}}"#
    );
    assert_eq!(changes(plan_of(&change)), ["reordered v: [0,1] -> [1,0] *"]);
}

#[test]
fn blocks_pair_by_their_role() {
    let bindings = |a: &str, b: &str| json!([{"role": "owner", "members": [a, "z"]}, {"role": "viewer", "members": [b, "z"]}]);
    assert_eq!(
        changes_between(bindings("ann", "bob"), bindings("bob", "ann")),
        [
            r#"modified v[0].members[0]: "ann" -> "bob""#,
            r#"modified v[1].members[0]: "bob" -> "ann""#
        ]
    );
}

#[test]
fn yaml_loses_no_change_of_meaning() {
    assert_eq!(
        changes(read("cases/yaml-quotes.json")),
        [
            r#"modified v{yaml}.mode: "0644" -> "\"0644\"""#,
            r#"modified v{yaml}.public: "no" -> "\"no\"""#,
            r#"modified v{yaml}.tag: "v1" -> "v2""#,
        ]
    );
    for case in ["tag", "documents", "script"] {
        assert_eq!(kinds(&changes(read(&format!("cases/yaml-{case}.json")))), ["modified v"]);
    }
    for (before, after, expected) in [
        ("#cloud-config\na: 1\n", "a: 2\n", &["modified v{yaml}.a", "modified v"][..]),
        ("#cloud-config\na: 1\n", "a: 1\n#cloud-config\n", &["modified v"]),
        ("a: no\nb: 'no'\n", "a: 'no'\nb: no\n", &["modified v"]),
        ("1: a\n", "'1': a\n", &["modified v"]),
        ("a: 1.10\n", "a: 1.1\n", &["modified v{yaml}.a"]),
        ("echo a: 1\necho b: 2\n", "echo b: 2\necho a: 1\n", &["modified v"]),
        ("a: b\n  c\nd: 1\n", "a: b c\nd: 2\n", &["modified v{yaml}.d", "modified v"]),
        ("a: |\n  x # 1\n", "a: |\n  x # 2\n", &["modified v{yaml}.a"]),
        (
            "a: no\nb: 'no'\nc: two words\nd: 1\n",
            "---\nd: 1\nc: 'two words'\nb: \"no\"\na: no\n",
            &["reformatted v"],
        ),
    ] {
        assert_eq!(kinds(&changes_between(json!(before), json!(after))), expected, "{before}");
    }
}

#[test]
fn a_selector_takes_a_list() {
    let count = |flags: &str| sh(&format!("tfplan-filter -qc {flags} big/plan.json")).ok().stdout;
    for (list, repeated) in [
        ("--type aws_sqs_queue,aws_iam_role", "--type aws_sqs_queue --type aws_iam_role"),
        ("--provider 'nothing, aws'", "--provider aws"),
        ("--ignore tags,tags_all", "--ignore tags --ignore tags_all"),
        ("--address 'a.b[\"x,y\"],module.*'", "--address 'module.*'"),
    ] {
        assert!(count(list) == count(repeated) && count(list) != "0\n", "{list}");
    }
    let entry = json!({"address": "module.logs.a.b[\"x,y\"]", "module_address": "module.logs", "change": {"actions": ["delete"]}});
    for flags in ["--module logs", "--module a,logs", "--address '*[\"x,y\"]'", "--address '*x,y*'"]
    {
        feed(
            &format!("tfplan-filter --deny {flags}"),
            json!({"resource_changes": [entry]}).to_string(),
        )
        .exits(1);
    }
}

#[test]
fn what_can_be_read_in_two_ways_is_an_error() {
    for plan in [
        plan_of(r#"{"actions":["no-op"],"actions":["delete"]}"#),
        plan_of(r#"{"actions":["delete"],"actions":["no-op"]}"#),
        plan_of(r#"{"actions":["no-op"],"\u0061ctions":["delete"]}"#),
        plan_of(r#"{"actions":["no-op"]},"change":{"actions":["delete"]}"#),
        r#"{"errored":true,"planned_values":{},"errored":false}"#.to_owned(),
    ] {
        feed("tfplan-filter --destroys --deny", &plan).refuses(&["twice"]);
    }
    feed("tfplan-filter --action delete --deny", r#"{"action":"no-op","action":"delete"}"#)
        .exits(2);
    let import = plan_of(r#"{"actions":["no-op"],"\u0069mporting":{}}"#);
    feed("tfplan-filter --importing --deny", import).exits(1);
}

#[test]
fn a_directory_gives_each_plan_once() {
    let script = "P=$D/tofu/plan.json; mkdir v1 pipe; cp $P v1/PLAN.JSON; ln -s v1 latest; ln -s v1/PLAN.JSON a.json
        mkfifo pipe/plan.json; timeout 20 cp $P pipe/plan.json &
        for a in {1..14}; do mkdir s$a; for b in {1..14}; do ln -s ../s$b s$a/$b; done; done; cp $P s9
        timeout 20 tfplan-filter --summary --print file .";
    assert_eq!(
        in_scratch(script).ok().lines(),
        ["./pipe/plan.json", "./s9/plan.json", "./v1/PLAN.JSON"]
    );
}

#[test]
fn a_finished_document_gives_its_rows_while_the_pipe_is_open() {
    let plan = update_of("{}", r#"{"a":1}"#).into_bytes();
    for (tool, document) in [
        ("tfplan-flatten | tfplan-filter", plan),
        ("tfplan-flatten", read("tofu/plan.json")),
        ("tfstate-cat", read("binary/terraform.tfstate")),
    ] {
        let mut command = shell(&format!("timeout 20 {tool}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all(&document).unwrap();
        let mut row = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut row).unwrap();
        assert!(row.starts_with("{\"kind\":") && !row.contains("empty-input"), "{tool}");
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_document_with_resources_is_a_state_though_it_names_a_backend() {
    let state = |resources: &str| {
        format!(
            r#"{{"version":3,"serial":1,"backend":{{}},"modules":[{{"path":["root"],"resources":{{{resources}}}}}]}}"#
        )
    };
    let full = state(r#""a.b":{"primary":{"id":"i"}}"#);
    assert_eq!(feed("tfstate-cat", &full).ok().rows()[0]["address"], "a.b");
    feed("tfplan-flatten", &full).refuses(&["this is a state"]);
    feed("tfstate-cat", state("")).refuses(&["backend record"]);
}

#[test]
fn a_large_resource_may_name_its_provider_and_module_last() {
    let instances: Vec<Value> =
        (0..9000).map(|n| json!({"index_key": n, "attributes": {"id": "some text"}})).collect();
    let state = format!(
        r#"{{"version":4,"serial":1,"resources":[{{"mode":"managed","type":"t","name":"n","instances":{},"provider":"provider[\"p\"]","module":"module.m"}}]}}"#,
        json!(instances)
    );
    let rows = feed("tfstate-cat --fields address,provider", state).ok().rows();
    assert_eq!(
        (rows.len(), &rows[0]),
        (9000, &json!({"address": "module.m.t.n[0]", "provider": "p"}))
    );
}

#[test]
fn messages_say_only_what_is_known() {
    let skipped = json!({"planned_values": {}, "checks": [{"address": {"to_display": "check.c"}, "status": "unknown"}]});
    let warning = feed("tfplan-flatten", skipped.to_string()).ok().stderr;
    assert!(warning.contains("not run") && !warning.contains("after apply"), "{warning}");
    let view = feed("tfplan-view", skipped.to_string()).ok().stdout;
    assert!(view.contains("did not run") && !view.contains("matches the configuration"), "{view}");
    sh("tfplan-flatten cases/terragrunt-json-log.txt")
        .refuses(&["Terragrunt's JSON log", "--json-out-dir"]);
    in_scratch("touch terraform.tfstate; tfstate-cat .").refuses(&["no state"]);
    in_scratch("touch terraform.tfstate; tfstate-cat terraform.tfstate").refuses(&["no state"]);
    let run = sh("tfplan-filter --print adress terragrunt/json-out").refuses(&["`adress`"]);
    assert_eq!(run.stderr.lines().count(), 1);
}

#[test]
fn a_row_is_one_line_to_every_reader() {
    let run = feed("tfplan-flatten", update_of("{}", "{\"a\":\"\u{2028}\\u2029\u{85}\"}")).ok();
    assert!(run.stdout.contains(r#""after":"\u2028\u2029\u0085""#), "{}", run.stdout);
}
