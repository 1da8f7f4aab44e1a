//! Real Terraform and real OpenTofu as the oracle, on seeded random configurations.
//!
//! `cargo test --test live terraform -- --ignored`, with `terraform` and `tofu` on the `PATH`.

use std::path::Path;

use crate::support::*;
use fastrand::Rng;
use serde_json::{Value, json};

#[rustfmt::skip]
pub const KEYS: [&str; 14] = [
    "a", "b", "name", "a.b", "say \"hi\"", "it's", "żółć 🚀", "x\"].y[\"z", "back\\slash", "new\nline", "${x}",
    "%{y}", "$HOME `id` *", "nbsp\u{a0}zw\u{200b}",
];

/// A string as HCL writes it.
pub fn quoted(text: &str) -> String {
    json!(text).to_string().replace("${", "$${").replace("%{", "%%{")
}

/// An expression. Two `edits` of one `shape` differ in some of their leaves.
pub fn expression(shape: &mut Rng, edits: &mut Rng, depth: usize) -> String {
    let leaf = shape.u32(..1000) + u32::from(edits.usize(..5) == 0);
    match shape.usize(if depth == 0 { 0..5 } else { 0..9 }) {
        0 => format!("{leaf}.25"),
        1 => "null".to_owned(),
        2 | 3 => quoted(KEYS[leaf as usize % KEYS.len()]),
        4 => format!("sensitive(\"CANARY-{leaf}-x\")"),
        5 | 6 => {
            let elements: Vec<String> =
                (0..shape.usize(..4)).map(|_| expression(shape, edits, depth - 1)).collect();
            format!("[{}]", elements.join(", "))
        }
        _ => {
            let keys = shape.choose_multiple(KEYS, 3);
            let members: Vec<String> = keys
                .iter()
                .map(|key| format!("{} = {}", quoted(key), expression(shape, edits, depth - 1)))
                .collect();
            format!("{{ {} }}", members.join(", "))
        }
    }
}

/// The configuration before, or after, the change.
fn configuration(seed: u64, after: bool) -> String {
    let (mut text, mut edits) = (String::new(), Rng::with_seed(seed * 2 + u64::from(after)));
    for number in 0..14 {
        let mut shape = Rng::with_seed(seed * 100 + number);
        let (name, old_name) = (format!("r{number}"), format!("terraform_data.r{number}"));
        let name = match (shape.usize(..10), after) {
            (0, false) | (1, true) => continue,
            (2, true) => {
                text += &format!(
                    "removed {{\n from = {old_name}\n lifecycle {{ destroy = false }}\n}}\n"
                );
                continue;
            }
            (3 | 4, true) => {
                text += &format!("moved {{\n from = {old_name}\n to = {old_name}_moved\n}}\n");
                name + "_moved"
            }
            _ => name,
        };
        let repetition = match shape.usize(..3) {
            0 => format!("count = {}", edits.usize(1..4)),
            1 => {
                let keys: Vec<String> = shape
                    .choose_multiple(KEYS, 4)
                    .into_iter()
                    .filter(|_| edits.usize(..5) > 0)
                    .map(quoted)
                    .collect();
                format!("for_each = toset([{}])", keys.join(", "))
            }
            _ => String::new(),
        };
        let [input, triggers] = [3, 1].map(|depth| expression(&mut shape, &mut edits, depth));
        let lifecycle = format!("lifecycle {{ create_before_destroy = {} }}", shape.bool());
        text += &format!(
            "resource \"terraform_data\" \"{name}\" {{\n {repetition}\n input = {input}\n triggers_replace = {triggers}\n {lifecycle}\n}}\n"
        );
    }
    for number in 0..3 {
        let value = quoted(&edits.choose_multiple(KEYS, 3).concat());
        text += &format!(
            "output \"o{number}\" {{\n value = {value}\n sensitive = {}\n}}\n",
            number == 0
        );
    }
    text
}

fn sorted(text: &str) -> Vec<&str> {
    let mut lines: Vec<&str> = text.lines().collect();
    lines.sort_unstable();
    lines
}

fn check(program: &str, folder: &Path, seed: u64) -> Value {
    let run = |script: &str| {
        let mut command = shell(&script.replace("TF ", &format!("{program} ")));
        command.current_dir(folder).env("HOME", folder).env("CHECKPOINT_DISABLE", "1");
        crate::support::run(command, b"")
    };
    // The plan's summary, once it has been held to what the program itself says of the plan.
    let plan = || {
        let planned = run("TF plan -no-color -detailed-exitcode -out tfplan");
        assert_ne!(planned.status, 1, "{}", planned.stderr);
        let summary = run("TF show -json tfplan > plan.json && tfplan-flatten --summary plan.json")
            .ok()
            .rows()
            .remove(0);
        assert_eq!(summary["has_changes"], planned.status == 2, "seed {seed}");
        for field in ["add", "change", "destroy", "import"] {
            assert_eq!(
                summary[field],
                plan_line_count(&planned.stdout, field),
                "{field}, seed {seed}"
            );
        }
        assert_eq!(
            canaries(
                &run("tfplan-flatten --unchanged plan.json && tfplan-view --full plan.json")
                    .ok()
                    .stdout
            ),
            [0; 0],
            "seed {seed}"
        );
        summary
    };
    let apply = || {
        run("TF apply tfplan").ok();
        let (listed, rows) =
            (run("TF state list").ok(), run("tfstate-cat . | tfplan-filter --print address").ok());
        assert_eq!(sorted(&rows.stdout), sorted(&listed.stdout), "seed {seed}");
        run("TF show -json | tfstate-diff . -").ok();
        for name in ["o0", "o1", "o2"] {
            assert_eq!(
                run(&format!("tfout-raw {name} .")).ok().stdout,
                run(&format!("TF output -raw {name}")).ok().stdout
            );
        }
    };

    std::fs::write(folder.join("main.tf"), configuration(seed, false)).unwrap();
    run("TF init").ok();
    plan();
    apply();
    std::fs::write(folder.join("main.tf"), configuration(seed, true)).unwrap();
    let summary = plan();
    apply();
    plan();

    // From nothing, so that no move stands in the way of a target.
    run("rm terraform.tfstate").ok();
    plan();
    let keyed = "tfplan-filter --address '*[\"*'";
    run(&format!(
        "{keyed} --print '-target={{address}}' -0 plan.json | xargs -0r TF plan -out targeted"
    ))
    .ok();
    let targeted =
        run("TF show -json targeted | tfplan-filter --mode managed --print address").ok();
    assert_eq!(
        targeted.stdout,
        run(&format!("{keyed} --print address plan.json")).ok().stdout,
        "seed {seed}"
    );
    summary
}

fn check_seeds(program: &str) {
    let summaries: Vec<Value> =
        (1..=5).map(|seed| check(program, tempfile::tempdir().unwrap().path(), seed)).collect();
    for field in ["add", "change", "destroy", "move", "forget", "outputs"] {
        assert!(summaries.iter().any(|summary| summary[field] != 0), "no seed has any {field}");
    }
}

#[test]
#[ignore = "needs terraform"]
fn terraform_agrees() {
    check_seeds("terraform");
}

#[test]
#[ignore = "needs tofu"]
fn opentofu_agrees() {
    check_seeds("tofu");
}
