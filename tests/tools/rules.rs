//! tfplan-check, its rules file and the starter rules.

use serde_json::{Value, json};

use crate::support::*;

/// Runs a script beside a `tfpipe.toml` with these rules, and a `plan.json` with this plan.
fn with(rules: &str, plan: &str, script: &str) -> Run {
    in_scratch(&format!(
        "cat > tfpipe.toml <<'END'\n{rules}\nEND\ncat > plan.json <<'END'\n{plan}\nEND\n{script}"
    ))
}

fn findings(run: &Run) -> Vec<String> {
    let words = |row: &Value| {
        ["status", "rule", "address"].map(|field| row[field].as_str().unwrap_or("-")).join(" ")
    };
    run.rows().iter().map(words).collect()
}

const STARTER: &str = "tfplan-check --rules <(tfplan-check --init)";
const KEEP: &str = "[[rule]]\nname = 'keep'\nstack = 'prod/*'\ndestroys = true\n";

#[test]
fn each_starter_rule_trips_on_one_real_plan_and_not_on_its_twin() {
    let mut tripped = findings(&sh(&format!("{STARTER} starter/trips/plan.json")).exits(1));
    tripped.sort();
    assert_eq!(
        tripped,
        [
            "undecided open-ingress aws_vpc_security_group_ingress_rule.later",
            "undecided unknown-policy aws_iam_policy.later",
            "violated admin-policy aws_iam_policy.admin",
            "violated blast-radius -",
            "violated keep-data aws_s3_bucket.data",
            "violated keep-protection aws_lb.front",
            "violated open-ingress aws_vpc_security_group_ingress_rule.in",
            "violated open-inline-ingress aws_security_group.inline",
            "violated public-bucket aws_s3_bucket_acl.site",
            "violated public-database aws_db_instance.new",
        ]
    );
    let passed = sh(&format!("{STARTER} starter/passes/plan.json")).ok();
    assert_eq!(
        (&*passed.stdout, &*passed.stderr),
        ("", "tfplan-check: passed: 0 denied, 0 warnings, 0 excepted, in 1 plan\n")
    );
}

#[test]
fn the_starter_rules_know_azure_and_google() {
    let networks = |range: &str| json!({"settings": [{"ip_configuration": [{"authorized_networks": [{"value": range}]}]}]});
    let group = |access: &str| json!({"security_rule": [{"direction": "Inbound", "access": access, "source_address_prefix": "*"}]});
    for (resource_type, trips, passes) in [
        (
            "azurerm_network_security_rule",
            json!({"direction": "Inbound", "source_address_prefix": "Internet"}),
            json!({"direction": "Outbound", "source_address_prefix": "*"}),
        ),
        ("azurerm_network_security_group", group("Allow"), group("Deny")),
        (
            "google_compute_firewall",
            json!({"deny": [], "source_ranges": ["::/0"]}),
            json!({"deny": [{}], "source_ranges": ["::/0"]}),
        ),
        ("google_sql_database_instance", networks("0.0.0.0/0"), networks("10.0.0.0/8")),
        (
            "azurerm_mssql_server",
            json!({"public_network_access_enabled": true}),
            json!({"public_network_access_enabled": false}),
        ),
        (
            "azurerm_storage_container",
            json!({"container_access_type": "blob"}),
            json!({"container_access_type": "private"}),
        ),
        (
            "google_storage_bucket_iam_binding",
            json!({"members": ["allUsers"]}),
            json!({"members": ["group:a"]}),
        ),
        ("azurerm_mysql_flexible_server", Value::Null, json!({})),
        ("google_storage_bucket", Value::Null, json!({})),
    ] {
        for (after, status) in [(trips, 1), (passes, 0)] {
            let change = json!({"actions": [if after.is_null() { "delete" } else { "create" }], "after": after});
            let plan = json!({"resource_changes": [{"address": "a.b", "type": resource_type, "change": change}]});
            assert_eq!(feed(STARTER, plan.to_string()).status, status, "{plan}");
        }
    }
}

#[test]
fn a_mistake_in_the_rules_is_an_error_with_its_line() {
    for (more, words) in [
        ("tpye = 'a'", "line 5: unknown key `tpye`"),
        ("action = ['destroy']", "line 5: invalid value 'destroy'"),
        ("where = '.after | nosuch'", "line 5: "),
        ("moved = false", "line 5: `moved` can only be true"),
        ("type = []", "line 5: `type` must be"),
        ("level = 'error'", "line 5: `level` must be"),
        ("max = -1", "line 5: `max` must be"),
        ("type = ", "line 5: "),
        ("[[rules]]", "line 5: unknown key `rules`"),
        ("[[rule]]\nname = 'keep'", "line 5: there is another rule"),
        ("[[exception]]\nrule = 'keep'", "line 5: an exception needs a `because`"),
        ("[[exception]]\nrule = 'kep'\nbecause = 'b'", "line 6: `rule` must be"),
        ("[[exception]]\nrule = 'keep'\nbecause = 'b'\nuntil = 'soon'", "line 8: `until` must be"),
        ("[[ignore]]\ntype = 'a'", "line 5: an [[ignore]] needs"),
    ] {
        with(&format!("{KEEP}{more}"), "", "tfplan-check $D/terragrunt/json-out")
            .refuses(&["tfpipe.toml: ", words]);
    }
    with("# nothing", "", "tfplan-check $D/tofu/plan.json").refuses(&["no [[rule]]"]);
    in_scratch("tfplan-check $D/tofu/plan.json").refuses(&["tfpipe.toml"]);
}

#[test]
fn how_the_path_is_typed_opens_no_gate() {
    let delete = plan_of(r#"{"actions":["delete"]}"#);
    let check = |rules: &str, arguments: &str| {
        with(
            rules,
            &delete,
            &format!("mkdir -p out/prod/db; cp plan.json out/prod/db; tfplan-check {arguments}"),
        )
    };
    for arguments in [
        "out",
        ".",
        "out/prod",
        "out/prod/db/",
        "$PWD/out/prod/db/plan.json",
        "--stack-name prod/db plan.json",
    ] {
        let run = check(KEEP, arguments);
        assert_eq!(run.status, if arguments == "." { 2 } else { 1 }, "{arguments}");
    }
    for arguments in ["plan.json", "./plan.json", "< plan.json", "<(cat plan.json)"] {
        check(KEEP, arguments).refuses(&["--stack-name"]);
    }
    let excepting = |stack: &str| {
        format!("{KEEP}[[exception]]\nrule = 'keep'\nstack = '{stack}'\nbecause = 'b'")
    };
    check(&excepting("prod/db"), "out").ok();
    assert!(
        check(&excepting("db"), "out")
            .exits(1)
            .stderr
            .contains("line 5: the exception to `keep` matches nothing")
    );
}

#[test]
fn an_exception_counts_until_its_day_is_over() {
    let until = |date: &str| {
        let rules = format!("{KEEP}[[exception]]\nrule = 'keep'\nbecause = 'why'\nuntil = DATE");
        with(
            &rules,
            "",
            &format!("sed -i.old s/DATE/{date}/ tfpipe.toml; tfplan-check $D/terragrunt/json-out"),
        )
    };
    let row = &until("$(date -u +%F)").ok().rows()[0];
    assert_eq!(
        [&row["status"], &row["because"], &row["stack"], &row["action"]],
        ["excepted", "why", "prod/db", "replace"]
    );
    assert!(until("2020-02-29").exits(1).stderr.contains("has expired"));
}

#[test]
fn a_max_counts_each_stack_without_its_exceptions() {
    let rules = |max: u8, more: &str| {
        format!("[[rule]]\nname = 'few'\ndestroys = true\nmax = {max}\n{more}")
    };
    let check = |rules: &str| findings(&with(rules, "", "tfplan-check $D/starter"));
    assert_eq!(check(&rules(11, "")), [""; 0]);
    assert_eq!(check(&rules(10, "")), ["violated few -"]);
    assert_eq!(check(&rules(9, "")), ["violated few -"; 2]);
    assert_eq!(
        check(&rules(10, "[[exception]]\nrule = 'few'\ntype = 'aws_s3_bucket'\nbecause = 'b'")),
        ["excepted few -"]
    );
}

#[test]
fn an_unknown_that_a_rule_needs_shuts_the_gate() {
    let rules = "[[rule]]\nname = 'open'\nwhere = '.after.ingress[].cidrs[] == \"all\"'\nknown = 'ingress[*].cidrs'";
    for (after, unknown, expected) in [
        (json!({}), json!({"ingress": true}), &["undecided open a.b"][..]),
        (json!({"ingress": [{}]}), json!({"ingress": [{"cidrs": true}]}), &["undecided open a.b"]),
        (
            json!({"ingress": [{"cidrs": [null]}]}),
            json!({"ingress": [{"cidrs": [true]}]}),
            &["undecided open a.b"],
        ),
        (
            json!({"ingress": [{"cidrs": [null, "all"]}]}),
            json!({"ingress": [{"cidrs": [true]}]}),
            &["violated open a.b"],
        ),
        (
            json!({"ingress": [{"cidrs": []}]}),
            json!({"id": true, "ingress": [{"port": true}]}),
            &[],
        ),
    ] {
        let plan = plan_of(
            &json!({"actions": ["create"], "after": after, "after_unknown": unknown}).to_string(),
        );
        assert_eq!(
            findings(&with(rules, &plan, "tfplan-check plan.json").exits(expected.len() as i32)),
            expected
        );
    }
    with(rules, &update_of("{}", r#"{"ingress":1}"#), "tfplan-check plan.json").refuses(&[
        "rule `open`",
        "failed on a.b",
        "failed: ",
    ]);
}

#[test]
fn rules_see_drift_only_by_asking_and_noise_hides_nothing_from_them() {
    let rules = "[[rule]]\nname = 'planned'\nmode = 'managed'\n[[rule]]\nname = 'drifted'\nsource = 'drift'\nlevel = 'warn'\n[[ignore]]\npath = '*'";
    let run = with(rules, "", "tfplan-check $D/refresh-only/plan.json").ok();
    assert!(!run.stdout.is_empty() && run.rows().iter().all(|row| row["rule"] == "drifted"));
    let update = update_of(r#"{"a":1}"#, r#"{"a":2}"#);
    with(rules, &update, "tfplan-filter --deny --rules tfpipe.toml plan.json").ok();
    with(rules, &update, "tfplan-check plan.json").exits(1);
    let view = with(rules, &update, "tfplan-view --rules tfpipe.toml plan.json").ok().stdout;
    assert!(
        view.starts_with("Error: The rules deny this: 1 finding.\n  • planned update a.b\n")
            && view.contains("Ignored 1 row"),
        "{view}"
    );
    with(rules, "", "tfplan-check $D/errored-empty/plan.json").refuses(&["planning failed"]);
    with(rules, "", "tfplan-check < /dev/null").refuses(&["empty"]);
}

#[test]
fn an_address_stays_text() {
    let plan = json!({"resource_changes": [{"address": "a.b[\"100%\n::stop-commands::x\u{1b}##[error]\"]", "change": {"actions": ["delete"]}}]});
    let run = with(
        "[[rule]]\nname = 'a,b:c'\nmessage = 'No.'",
        &plan.to_string(),
        "tfplan-check --format github plan.json",
    )
    .exits(1);
    assert_eq!(
        run.stdout,
        "::error title=a%2Cb%3Ac::delete a.b[\"100%25%0A::stop-commands::x\\u001b##\\u005berror]\"]%0ANo.\n"
    );
    assert!(
        run.stderr.lines().all(|line| line.starts_with("tfplan-check: "))
            && !run.stderr.contains(['\u{1b}'])
            && !run.stderr.contains("##[")
    );
}
