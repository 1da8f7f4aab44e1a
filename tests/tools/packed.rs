//! Inputs that are gzipped, or that OpenTofu has encrypted. The encrypted files are OpenTofu's own.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::*;

const KEY: &str = "export TFPIPE_PASSPHRASE=correct-horse-battery-staple;";
/// These have the fewest iterations that OpenTofu allows.
const QUICK: &str = "tofu/encrypted-sha256";

#[test]
fn gzip_changes_no_row() {
    for (tool, file) in [
        ("tfstate-cat", "actions/terraform.tfstate"),
        ("tfout-raw --all", "outputs/outputs.json"),
        ("tfplan-flatten", "big/plan.json"),
        ("tfplan-flatten", "binary/tfplan"),
        ("tfplan-flatten", "encodings/plan-utf16le.json"),
        ("tfplan-cat", "secrets/plan.json"),
    ] {
        let plain = sh(&format!("{tool} < {file}")).ok().stdout;
        assert!(!plain.is_empty());
        assert_eq!(sh(&format!("gzip < {file} | {tool}")).ok().stdout, plain, "{file}");
        let two_members = format!("(head -c 99 {file} | gzip; tail -c +100 {file} | gzip)");
        assert_eq!(sh(&format!("{two_members} | {tool}")).ok().stdout, plain, "{file}");
    }
    in_scratch("gzip < $D/actions/terraform.tfstate > s && tfstate-cat --raw s | cmp - s").ok();
}

#[test]
fn gzip_that_is_cut_off_or_damaged_is_an_error() {
    let packed = "gzip < binary/plan.json";
    for kept in ["2", "10", "300", "-1"] {
        let run = sh(&format!("{packed} | head -c {kept} | tfplan-flatten")).refuses(&["cut off"]);
        assert_eq!(run.rows().last().unwrap()["code"], "truncated");
    }
    let wrong_checksum = format!("({packed} | head -c -8; printf 12345678)");
    sh(&format!("{wrong_checksum} | tfplan-filter --type none --deny")).refuses(&["damaged"]);
}

#[test]
fn a_directory_gives_its_packed_plans_once() {
    let stacks = |files: &str| {
        let script = format!("{KEY} mkdir a b c; {files}; tfplan-filter --summary --print stack .");
        in_scratch(&script).ok().stdout
    };
    let json =
        "cp $D/binary/plan.json a; cp a/* b; gzip -k a/*; gzip b/*; echo log | gzip > c/x.gz";
    assert_eq!(stacks(json), "a\nb\n");
    let saved = format!(
        "gzip < $D/binary/tfplan > a/out.gz; cp $D/{QUICK}/tfplan b/out.bin; cp $D/{QUICK}/terraform.tfstate c"
    );
    assert_eq!(stacks(&saved), "a/out\nb/out\n");
    in_scratch(&format!("cp $D/binary/tfplan a; cp $D/{QUICK}/tfplan b.bin; tfplan-flatten ."))
        .refuses(&["b.bin", "TFPIPE_PASSPHRASE"]);
}

#[test]
fn a_state_decrypts_to_what_opentofu_pulls() {
    for folder in ["tofu/encrypted", QUICK] {
        let ours = sh(&format!("{KEY} tfstate-cat < {folder}/terraform.tfstate")).ok();
        assert_eq!(ours.rows()[0]["values"]["input"], "hello");
        assert_eq!(ours.stdout, sh(&format!("tfstate-cat < {folder}/decrypted.tfstate")).stdout);
    }
    // Its keys are sorted here, so that the data comes first.
    let indented = format!("{:#}", read_json(&format!("{QUICK}/terraform.tfstate")));
    assert_eq!(feed(&format!("{KEY} gzip | tfout-raw greeting"), indented).ok().stdout, "hello");
}

#[test]
fn a_plan_decrypts_to_what_opentofu_shows() {
    let ours = sh(&format!("{KEY} tfplan-flatten < {QUICK}/tfplan")).ok();
    assert_eq!(ours.lines().len(), 2);
    assert_eq!(ours.stdout, sh(&format!("tfplan-flatten < {QUICK}/plan.json")).stdout);
    let prior = sh(&format!("{KEY} tfstate-cat --get terraform_data.a.input {QUICK}/tfplan"));
    assert_eq!(prior.ok().stdout, "hello");
    sh(&format!("{KEY} tfplan-flatten {QUICK}/terraform.tfstate")).refuses(&["this is a state"]);
}

#[test]
fn each_literal_passphrase_of_tf_encryption_is_tried() {
    let get = |block: &str| {
        let mut command = shell(&format!("tfout-raw greeting {QUICK}/terraform.tfstate"));
        command.env("TF_ENCRYPTION", block);
        run(command, b"")
    };
    let rotated = r#"key_provider "pbkdf2" "new" { passphrase = "CANARY-1-the-next-one" }
                     key_provider "pbkdf2" "old" { passphrase = "correct-horse-battery-staple" }"#;
    assert_eq!(get(rotated).ok().stdout, "hello");
    get(r#"key_provider "pbkdf2" "a" { passphrase = var.a }"#).refuses(&["TFPIPE_PASSPHRASE"]);
}

#[test]
fn meta_and_raw_need_no_passphrase() {
    let file = format!("{QUICK}/terraform.tfstate");
    let meta = format!("tfstate-cat --meta --fields serial,encrypted,instances {file}");
    let labels = [json!({"serial": 1, "encrypted": true, "instances": null})];
    assert_eq!(sh(&meta).ok().rows(), labels);
    let wrong = sh(&format!("TFPIPE_PASSPHRASE=wrong {meta}")).ok();
    assert!(wrong.rows() == labels && wrong.stderr.contains("passphrase is wrong"));
    let both = sh(&format!("{KEY} cat {file} {QUICK}/decrypted.tfstate | tfstate-cat --meta")).ok();
    let facts = both.rows().into_iter().map(|row| json!([row["encrypted"], row["instances"]]));
    assert_eq!(facts.collect::<Vec<_>>(), [json!([true, 1]), json!([false, 1])]);
    sh(&format!("{KEY} tfstate-cat --raw {file} | cmp - {file}")).ok();
}

#[test]
fn a_wrong_passphrase_or_an_altered_file_gives_no_row() {
    let only_error = |run: Run, words: &str| {
        let run = run.refuses(&[words]);
        assert!(run.rows().iter().all(|row| row["kind"] == "error"), "{}", run.stdout);
        assert!(!run.stderr.contains("CANARY") && !run.stderr.contains("horse"));
    };
    for command in ["tfstate-cat terraform.tfstate", "tfplan-flatten tfplan"] {
        let run = sh(&format!("cd {QUICK}; TFPIPE_PASSPHRASE=CANARY-1-wrong {command}"));
        only_error(run, "passphrase is wrong");
    }

    let state = read_json(&format!("{QUICK}/terraform.tfstate"));
    let decode = |text: &Value| STANDARD.decode(text.as_str().unwrap()).unwrap();
    let recipe = |field: &str, value: Value| {
        let mut recipe: Value = serde_json::from_slice(&decode(&state["meta"]["team"])).unwrap();
        recipe[field] = value;
        json!(STANDARD.encode(recipe.to_string()))
    };
    let mut flipped = decode(&state["encrypted_data"]);
    *flipped.iter_mut().nth_back(20).unwrap() ^= 1;
    let many: Value = (0..9).map(|it| (it.to_string(), recipe("iterations", json!(1)))).collect();
    for (key, value, words) in [
        ("encrypted_data", json!(STANDARD.encode(flipped)), "altered"),
        ("encrypted_data", json!("AAAA"), "damaged"),
        ("encrypted_data", json!("not base64"), "damaged"),
        ("serial", json!(2), "serial or the lineage"),
        ("encryption_version", json!("v1"), "Upgrade"),
        ("meta", json!({"team": recipe("iterations", json!(10_000_001))}), "limit"),
        ("meta", json!({"team": recipe("iterations", json!(u64::MAX))}), "limit"),
        ("meta", json!({"team": recipe("iterations", json!(0))}), "altered"),
        ("meta", json!({"team": recipe("key_length", json!(1_u64 << 40))}), "tofu state pull"),
        ("meta", many, "limit"),
        ("meta", json!({"key_provider.aws_kms.a": STANDARD.encode("{}")}), "KMS"),
        ("meta", json!(null), "damaged"),
    ] {
        let mut altered = state.clone();
        altered[key] = value;
        only_error(feed(&format!("{KEY} tfstate-cat"), altered.to_string()), words);
    }
    only_error(
        sh(&format!("{KEY} head -c 700 {QUICK}/terraform.tfstate | tfstate-cat")),
        "cut off",
    );
}
