//! Holds the starter rules to conftest, which has the same rules in Rego. It needs `conftest` on the `PATH`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::*;

#[test]
#[ignore = "needs conftest"]
fn conftest_finds_what_the_starter_rules_find() {
    let mut total = 0;
    for plan in [
        "starter/trips/plan.json",
        "starter/passes/plan.json",
        "big/plan.json",
        "big/create-plan.json",
        "actions/plan.json",
        "lists/plan.json",
        "embedded/plan.json",
        "secrets/plan.json",
        "cases/which-port.json",
        "cases/wildcard-policy.json",
        "cases/public-db.json",
        "cases/rds-fresh.json",
    ] {
        let conftest = in_scratch(&format!(
            "HOME=$PWD conftest test -o json -p $D/starter/starter.rego $D/{plan}"
        ));
        let results: Value = serde_json::from_str(&conftest.stdout).expect(&conftest.stderr);
        let mut theirs = BTreeSet::new();
        for (list, level) in [("failures", "deny"), ("warnings", "warn")] {
            let messages = results[0][list].as_array().into_iter().flatten();
            theirs.extend(messages.map(|it| format!("{level} {}", it["msg"].as_str().unwrap())));
        }
        let ours = sh(&format!("tfplan-check --rules <(tfplan-check --init) {plan} | tfplan-filter --print '{{level}} {{rule}} {{address}}'")).ok();
        assert_eq!(
            ours.lines().iter().map(|line| line.trim().to_owned()).collect::<BTreeSet<_>>(),
            theirs,
            "{plan}"
        );
        total += theirs.len();
    }
    assert!(total > 15);
}
