//! Terraform and OpenTofu as the oracle of tfplan-moved, on seeded random refactorings.

use std::path::Path;

use fastrand::Rng;

use crate::support::*;
use crate::terraform::{KEYS, quoted};

/// The arguments that repeat a block, and the expression for what each instance holds.
fn repetition(random: &mut Rng, values: &[String]) -> (String, String) {
    let quoted_values: Vec<String> = values.iter().map(|value| quoted(value)).collect();
    match random.usize(..if values.len() == 1 { 4 } else { 2 }) {
        0 => (
            format!("count = {}", values.len()),
            format!("[{}][count.index]", quoted_values.join(", ")),
        ),
        1 => {
            let keys = random.choose_multiple(KEYS, values.len()).into_iter().map(quoted);
            let members: Vec<String> =
                keys.zip(quoted_values).map(|(key, value)| format!("{key} = {value}")).collect();
            (format!("for_each = {{ {} }}", members.join(", ")), "each.value".to_owned())
        }
        _ => (String::new(), quoted_values.concat()),
    }
}

/// The same objects each time, as `random` names, repeats and nests them. Two instances of a block
/// that kept its name could take each other's keys, so a block keeps it only with a lone instance.
fn configuration(objects: &[Vec<String>], random: &mut Rng, era: &str) -> String {
    let block = |(number, values): (usize, &Vec<String>)| {
        let (repeat, value) = repetition(random, values);
        let name =
            format!("n{number}{}", if values.len() == 1 && random.bool() { "" } else { era });
        match random.usize(..4) {
            0 | 1 => format!(
                "resource \"terraform_data\" \"{name}\" {{\n {repeat}\n input = {value}\n}}\n"
            ),
            depth => {
                let source = if depth == 2 { "./inner" } else { "./outer" };
                format!(
                    "module \"{name}\" {{\n source = \"{source}\"\n {repeat}\n value = {value}\n}}\n"
                )
            }
        }
    };
    objects.iter().enumerate().map(block).collect()
}

const INNER: &str =
    "variable \"value\" {}\nresource \"terraform_data\" \"this\" {\n input = var.value\n}\n";
const OUTER: &str =
    "variable \"value\" {}\nmodule \"inner\" {\n source = \"../inner\"\n value = var.value\n}\n";

/// Gives the blocks that were written.
fn check(program: &str, folder: &Path, seed: u64) -> String {
    let run = |script: &str| {
        let mut command = shell(&script.replace("TF ", &format!("{program} ")));
        command.current_dir(folder).env("HOME", folder).env("CHECKPOINT_DISABLE", "1");
        let run = crate::support::run(command, b"");
        assert_eq!(run.status, 0, "seed {seed}: {script}\n{}", run.stderr);
        run.stdout
    };
    for (name, text) in [("inner", INNER), ("outer", OUTER)] {
        std::fs::create_dir(folder.join(name)).unwrap();
        std::fs::write(folder.join(name).join("main.tf"), text).unwrap();
    }
    let mut random = Rng::with_seed(seed);
    let objects: Vec<Vec<String>> = (0..12)
        .map(|block| (0..random.usize(1..4)).map(|it| format!("v{block}-{it}")).collect())
        .collect();
    for era in ["_old", "_new"] {
        let unrelated =
            format!("resource \"terraform_data\" \"unrelated{era}\" {{\n input = \"{era}\"\n}}\n");
        std::fs::write(
            folder.join("main.tf"),
            configuration(&objects, &mut random, era) + &unrelated,
        )
        .unwrap();
        run(if era == "_old" {
            "TF init && TF apply -auto-approve"
        } else {
            "TF init && TF plan -out tfplan"
        });
    }
    let blocks = run("tfplan-moved --format hcl tfplan | tee moved.tf");
    assert_eq!(run("TF show -json tfplan | tfplan-moved --format hcl"), blocks, "seed {seed}");
    let left = run(
        "TF fmt -check moved.tf && TF plan -out after > /dev/null && TF show -json after | tfplan-filter --print '{action} {address}'",
    );
    let left: Vec<&str> = left.lines().filter(|line| !line.starts_with("move ")).collect();
    assert_eq!(
        left,
        ["create terraform_data.unrelated_new", "delete terraform_data.unrelated_old"],
        "seed {seed}\n{blocks}"
    );
    blocks
}

fn check_seeds(program: &str) {
    let blocks: String =
        (1..=12).map(|seed| check(program, tempfile::tempdir().unwrap().path(), seed)).collect();
    let is_whole_module =
        |line: &str| line.contains("from = module.") && !line.contains("terraform_data");
    assert!(blocks.lines().any(is_whole_module), "no seed moves a module whole");
}

#[test]
#[ignore = "needs terraform"]
fn terraform_destroys_nothing_once_it_has_the_blocks() {
    check_seeds("terraform");
}

#[test]
#[ignore = "needs tofu"]
fn opentofu_destroys_nothing_once_it_has_the_blocks() {
    check_seeds("tofu");
}
