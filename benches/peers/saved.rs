//! Saved plans, against exporting them with Terraform and the AWS provider.

use std::fs;

use crate::measure::{Cost, measure, output, scratch, succeeds};
use crate::zips::{member, multiplied, zip_of};
use crate::{AS_CHANGED, CHANGED, peer, report};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Terraform in the stack's folder, with no credentials but dummies and no endpoint but loopback.
const TERRAFORM: &str = "env -i PATH=\"$PATH\" HOME=\"$PWD/stack\" CHECKPOINT_DISABLE=1 AWS_ACCESS_KEY_ID=dummy \
     AWS_SECRET_ACCESS_KEY=dummy AWS_REGION=us-east-1 AWS_EC2_METADATA_DISABLED=true \
     AWS_ENDPOINT_URL=http://127.0.0.1:9 terraform -chdir=stack";
const STACKS: usize = 200;
const EXPORTS: usize = 5;

pub fn saved() {
    let Some(export) = export() else {
        println!(
            "| not installed: terraform and, in TFPIPE_PROVIDERS, the AWS provider | | | | | | | | |"
        );
        return mixed();
    };
    let resources =
        output("tfplan-flatten --summary --format csv --fields add stack/tfplan | tail -1");
    let job = format!("a saved plan of {resources} creates");
    for tool in ["tfplan-flatten", "tfplan-view"] {
        let cost = measure(&format!("exec {tool} stack/tfplan"), 101, None);
        report(&format!("{tool}, {job}"), cost, "terraform show -json and jq", Some(export));
    }
    for stack in 0..STACKS {
        let folder = scratch().join(format!("stacks/{stack:03}"));
        fs::create_dir_all(&folder).expect("a folder");
        fs::copy(scratch().join("stack/tfplan"), folder.join("tfplan")).expect("a copy");
    }
    report(
        &format!("tfplan-flatten, {STACKS} such plans"),
        measure("exec tfplan-flatten stacks", 11, None),
        &format!("{STACKS} times the median of {EXPORTS} exports"),
        Some(Cost {
            seconds: export.seconds * STACKS as f64,
            user_seconds: export.user_seconds * STACKS as f64,
            ..export
        }),
    );
    mixed();
}

/// Plans the stack, and times its export. `TFPIPE_PROVIDERS` names the folder that has the provider.
fn export() -> Option<Cost> {
    let plugins = std::env::var("TFPIPE_PROVIDERS").ok()?;
    let init = format!(
        "rm -rf stack && cp -r '{ROOT}/benches/peers/stack' . && {TERRAFORM} init -plugin-dir '{plugins}'"
    );
    succeeds(&init).then_some(())?;
    assert!(succeeds(&format!("{TERRAFORM} plan -out tfplan")), "the stack does not plan");
    let export = format!("{TERRAFORM} show -json tfplan | jq -c {CHANGED}");
    peer(
        "jq --version",
        &export,
        EXPORTS,
        Some(&format!("tfplan-flatten stack/tfplan | {AS_CHANGED}")),
    )
}

/// A real plan with every kind of change, and how time and memory grow with its size.
fn mixed() {
    let path = format!("{ROOT}/tests/data/big/tfplan");
    let real = measure(&format!("exec tfplan-flatten -q '{path}'"), 101, None);
    report("tfplan-flatten, a saved plan of 326 mixed changes", real, "", None);
    let seed = member(&fs::read(path).expect("the seed"), "tfplan");
    let [small, large] = [50, 500].map(|copies| {
        let plan = multiplied(&seed, copies);
        fs::write(scratch().join("multiplied"), zip_of(&[("tfplan", &plan)])).expect("the plan");
        let size = plan.len() >> 20;
        // A child's peak memory starts from what this process holds.
        drop(plan);
        (size, measure("exec tfplan-flatten -q multiplied", 7, None))
    });
    let job = format!("the same 50 times over, {} MiB inflated", small.0);
    report(&job, small.1, &format!("itself, 500 times over, {} MiB", large.0), Some(large.1));
}
