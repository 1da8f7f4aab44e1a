//! Has Terraform write the same workspaces to any backend.

use std::iter;

use serde_json::{Value, json};

use crate::loopback::Sandbox;
use crate::programs::terraform;

/// Applies a small state in `default`, and in `large` one that is over 2 MiB even when gzipped.
/// Checks that we read the bytes that Terraform pulls, and gives the two states' names.
pub fn write_and_read(sandbox: &Sandbox, backend: Value) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String = iter::repeat_with(|| random.alphanumeric()).take(3 << 20).collect();
    sandbox.write("app/large", noise);
    sandbox.write("app/default", "small é");
    let value = "${file(terraform.workspace)}";
    let configuration = json!({"terraform": {"backend": backend}, "output": {"text": {"value": value, "sensitive": true}}});
    sandbox.write("app/main.tf.json", configuration.to_string());
    terraform(sandbox, &["init"]);

    let mut lineages = Vec::new();
    for workspace in ["default", "large"] {
        terraform(sandbox, &["workspace", "select", "-or-create", workspace]);
        terraform(sandbox, &["apply", "-auto-approve"]);
        let pulled = terraform(sandbox, &["state", "pull"]);
        // `state pull` adds a newline to the stored bytes.
        let read = sandbox.cat(&["--raw", "app"]).ok().stdout.clone() + "\n";
        assert!(read == pulled, "{} bytes, and Terraform has {}", read.len(), pulled.len());
        lineages.push(serde_json::from_str::<Value>(&pulled).unwrap()["lineage"].clone());
    }
    let all = sandbox.cat(&["--meta", "--all-workspaces", "app"]);
    assert_eq!((json!(all.ok().column("lineage")), &*all.stderr), (json!(lineages), ""));
    let missing = sandbox.cat(&["--meta", "--workspace", "typo", "app"]);
    assert!(missing.status == Some(2) && missing.stderr.contains("no state"), "{missing:?}");
    all.column("file")
}

/// Changes settings in the record that Terraform wrote.
pub fn change_record(sandbox: &Sandbox, changes: Value) {
    let path = "app/.terraform/terraform.tfstate";
    let mut record: Value =
        serde_json::from_slice(&std::fs::read(sandbox.path(path)).unwrap()).unwrap();
    for (name, value) in changes.as_object().unwrap() {
        record["backend"]["config"][name] = value.clone();
    }
    sandbox.write(path, record.to_string());
}
