//! Real conftest and real checkov reach the same verdicts on a plan's masked copy as on the plan.
//!
//! `cargo test --test live consumers -- --ignored`, with both on the `PATH`. Neither goes online.

use std::collections::BTreeSet;

use crate::support::*;
use serde_json::Value;

/// Rules on each section that policies commonly read. None reads a secret.
const POLICY: &str = r#"package main

deny contains sprintf("destroys %s", [change.address]) if {
    some change in input.resource_changes
    "delete" in change.change.actions
}

deny contains sprintf("opens %s:%v", [change.address, rule.from_port]) if {
    some change in input.resource_changes
    # One secret in a set marks all of it.
    change.change.after_sensitive.ingress != true
    some rule in change.change.after.ingress
    count(rule.cidr_blocks) > 0
}

deny contains sprintf("rotates %s", [change.address]) if {
    some change in input.resource_changes
    change.change.after_sensitive.value == true
    change.change.before.value != change.change.after.value
}

deny contains sprintf("unowned %s", [resource.address]) if {
    walk(input.planned_values, [_, resource])
    resource.mode == "managed"
    not resource.values.tags.owner
}

deny contains sprintf("region %s", [region]) if {
    region := input.configuration.provider_config.aws.expressions.region.constant_value
}
"#;

/// What `command` prints for a plan and for its copy, as JSON.
fn on_both(plan: &str, command: &str) -> [Value; 2] {
    ["cat", "tfplan-cat"].map(|copy| {
        let script = format!(
            "cat > policy.rego <<'END'\n{POLICY}END\n{copy} $D/{plan} > plan.json && HOME=$PWD {command}"
        );
        let run = in_scratch(&script).exits(1);
        serde_json::from_str(&run.stdout).expect(&run.stderr)
    })
}

#[test]
#[ignore = "needs conftest"]
fn conftest_denies_the_same() {
    let mut rules = BTreeSet::new();
    for plan in ["secrets/plan.json", "big/plan.json"] {
        let command = "conftest test --policy policy.rego --output json plan.json";
        let [original, copied] = on_both(plan, command).map(|report| {
            let failures = report[0]["failures"].as_array().unwrap().iter();
            failures.map(|it| it["msg"].as_str().unwrap().to_owned()).collect::<BTreeSet<_>>()
        });
        assert_eq!(original, copied, "{plan}");
        rules.extend(original.iter().map(|message| message.split(' ').next().unwrap().to_owned()));
    }
    assert_eq!(Vec::from_iter(rules), ["destroys", "opens", "region", "rotates", "unowned"]);
}

#[test]
#[ignore = "needs checkov"]
fn checkov_passes_and_fails_the_same() {
    for plan in ["secrets/plan.json", "big/plan.json"] {
        let command =
            "checkov --skip-download --framework terraform_plan --output json --file plan.json";
        let [original, copied] = on_both(plan, command).map(|report| {
            ["passed_checks", "failed_checks"].map(|verdict| {
                let checks = report["results"][verdict].as_array().unwrap().iter();
                let name = |check: &Value| format!("{} {}", check["check_id"], check["resource"]);
                checks.map(name).collect::<BTreeSet<_>>()
            })
        });
        for (original, copied) in original.iter().zip(&copied) {
            let differing: Vec<_> = original.symmetric_difference(copied).collect();
            assert!(!original.is_empty() && differing.is_empty(), "{plan}: {differing:?}");
        }
    }
}
