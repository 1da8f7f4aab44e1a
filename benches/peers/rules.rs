//! tfplan-check with the starter rules, against conftest with the same rules in Rego.

use std::fs;

use crate::measure::{output, scratch, succeeds};
use crate::{input, ours, peer, report};

const STACKS: usize = 200;

pub fn rules() {
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data");
    assert!(succeeds("tfplan-check --init > tfpipe.toml"));
    for stack in 0..STACKS {
        let folder = scratch().join(format!("checked/{stack:03}"));
        fs::create_dir_all(&folder).expect("a folder");
        fs::copy(format!("{data}/big/plan.json"), folder.join("plan.json")).expect("a copy");
    }
    for (job, plans) in
        [("200 stacks of 2 MB", "checked".to_owned()), ("100 MB plan", input("plan.json", 50))]
    {
        let conftest =
            format!("conftest test --no-color -p '{data}/starter/starter.rego' {plans} > verdict");
        let (check, theirs) = (
            format!("tfplan-check {plans} 2> /dev/null"),
            peer("conftest --version", &conftest, 1, None),
        );
        if theirs.is_some() {
            assert_eq!(
                output(&format!("{check} | grep -c .")),
                output("grep -c '^FAIL\\|^WARN' verdict"),
                "we disagree with conftest"
            );
        }
        report(&format!("tfplan-check, {job}"), ours(&check), "conftest", theirs);
    }
}
