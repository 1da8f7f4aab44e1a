//! Files that real OpenTofu encrypts, and exports that real Terraform reads back. It needs `tofu` and
//! `terraform` on the `PATH`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;
use crate::terraform::quoted;

fn run_in(folder: &Path, encryption: &str, script: &str) -> Run {
    let mut command = shell(script);
    command.current_dir(folder).env("HOME", folder).env("CHECKPOINT_DISABLE", "1");
    command.env("TF_ENCRYPTION", encryption);
    run(command, b"")
}

#[test]
#[ignore = "needs tofu"]
fn what_opentofu_encrypts_is_read_with_its_own_configuration() {
    let passphrase = "a \"quoted\" ${pass} # phrase \\ żółć";
    let hcl = |hash: &str, length: u8| {
        format!(
            r#"key_provider "pbkdf2" "main" {{
                 passphrase    = {}
                 iterations    = 200000
                 hash_function = "{hash}"
                 key_length    = {length}
               }}
               method "aes_gcm" "main" {{ keys = key_provider.pbkdf2.main }}
               state {{ method = method.aes_gcm.main }}
               plan {{ method = method.aes_gcm.main }}"#,
            quoted(passphrase)
        )
    };
    let as_json = json!({
        "key_provider": {"pbkdf2": {"main": {"passphrase": "sixteen or more letters", "iterations": 200_000}}},
        "method": {"aes_gcm": {"main": {"keys": "${key_provider.pbkdf2.main}"}}},
        "state": {"method": "method.aes_gcm.main"},
        "plan": {"method": "method.aes_gcm.main"},
    });
    for encryption in [hcl("sha512", 24), hcl("sha256", 32), as_json.to_string()] {
        let folder = tempfile::tempdir().unwrap();
        let run = |script: &str| run_in(folder.path(), &encryption, script).ok().stdout;
        let configuration = "variable \"n\" {}\nresource \"terraform_data\" \"a\" {\n count = 300\n input = var.n\n}\n";
        fs::write(folder.path().join("main.tf"), configuration).unwrap();
        run("tofu apply -auto-approve -var n=1 && tofu plan -var n=2 -out tfplan");
        run("grep -q encrypted_data tfplan && grep -q encrypted_data terraform.tfstate");
        for (ours, theirs) in [
            ("tfstate-cat < terraform.tfstate", "tofu state pull | tfstate-cat"),
            ("tfplan-flatten < tfplan", "tofu show -json tfplan | tfplan-flatten"),
        ] {
            let rows = run(ours);
            assert_eq!((rows.lines().count(), &rows), (300, &run(theirs)));
        }
    }
}

#[test]
#[ignore = "needs terraform and tofu"]
fn terraform_reads_back_each_export_as_it_was() {
    let mut outputs = read_json("outputs/outputs.json");
    let templates =
        ["${a}", "$${a}", "$$${a}", "%{a}", "%%{a}", "$%{a}", "$", "$$", "\\${a}", "\u{8}\u{c}/"];
    let keyed: Value = templates.iter().map(|text| (text.to_string(), json!(text))).collect();
    outputs["templates"] =
        json!({"sensitive": false, "value": {"for": keyed, "in": [[], {}, null]}});
    let values = |outputs: &Value| -> Value {
        let outputs = outputs.as_object().unwrap().iter();
        outputs.map(|(name, output)| (name.clone(), output["value"].clone())).collect()
    };
    // Some names of outputs, such as `version`, are not allowed for a variable.
    let declare = |name: &String| {
        format!("variable \"in_{name}\" {{}}\noutput \"{name}\" {{ value = var.in_{name} }}\n")
    };
    let configuration: String = outputs.as_object().unwrap().keys().map(declare).collect();
    for program in ["terraform", "tofu"] {
        for (format, file) in [("tfvars", "in.tfvars"), ("json", "in.tfvars.json")] {
            let folder = tempfile::tempdir().unwrap();
            fs::write(folder.path().join("main.tf"), &configuration).unwrap();
            fs::write(folder.path().join("outputs.json"), outputs.to_string()).unwrap();
            let script = format!(
                "tfout-raw --format {format} --prefix in_ --show-sensitive -o {file} outputs.json &&
                 {program} apply -auto-approve -var-file {file} >&2 && {program} output -json"
            );
            let read_back = serde_json::from_str(&run_in(folder.path(), "", &script).ok().stdout);
            assert_eq!(values(&read_back.unwrap()), values(&outputs), "{program} {format}");
        }
    }
}
