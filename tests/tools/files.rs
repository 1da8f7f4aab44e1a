//! No flag that writes a file loses another one, or leaves a secret behind.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::*;

#[test]
fn a_plan_a_state_or_an_input_is_never_written_over() {
    for (original, command) in [
        ("actions/plan.json", "tfplan-view --markdown x $D/tofu/plan.json"),
        ("actions/plan.json", "tfplan-view --html x < $D/tofu/plan.json"),
        ("encodings/plan-utf16le.json", "tfplan-view --csv ./x $D/tofu/plan.json"),
        ("binary/tfplan", "tfplan-view --html r.html --csv x $D/tofu/plan.json"),
        ("tofu/encrypted/tfplan", "tfplan-view --markdown x $D/tofu/plan.json"),
        ("actions/state-show.json", "ln -s x y; tfplan-view --markdown y $D/tofu/plan.json"),
        ("actions/plan.json", "tfplan-view --markdown /dev/stdout x >> x"),
        ("released/resource.ndjson", "tfplan-view --csv ./x x"),
        ("released/resource.ndjson", "tfplan-view --csv x < x"),
        ("outputs/terraform.tfstate", "tfout-raw plain -o x x"),
        ("outputs/outputs.json", "ln x y; tfout-raw --format sh --only plain -o y x"),
        (
            "tofu/encrypted/terraform.tfstate",
            "tfout-raw --format github --only plain -o x $D/outputs/outputs.json",
        ),
    ] {
        let check =
            format!("status=$?; cmp x $D/{original} && ! ls r.html 2> /dev/null && exit $status");
        in_scratch(&format!("cp $D/{original} x; {command}; {check}"))
            .refuses(&["Nothing was written"]);
    }
}

#[test]
fn two_spellings_are_one_target() {
    for targets in ["r.x --html ./r.x", "a/../r.x --html r.x", "- --html /dev/stdout"] {
        in_scratch(&format!("tfplan-view --markdown {targets} $D/tofu/plan.json"))
            .refuses(&["one place"]);
    }
}

#[test]
fn an_open_file_is_added_to() {
    for target in ["/dev/stdout >> x", "/dev/stderr 2>> x", "/dev/fd/3 3>> x"] {
        let view = format!(
            "echo old > x; tfplan-view -q $D/tofu/plan.json --markdown {target}; head -2 x"
        );
        assert_eq!(in_scratch(&view).ok().lines(), ["old", "## Terraform plan"]);
        let export =
            format!("echo old > x; tfout-raw bool_true $D/outputs/outputs.json -o {target}; cat x");
        assert_eq!(in_scratch(&export).ok().lines(), ["old", "true"]);
    }
}

#[test]
fn a_report_keeps_its_mode_and_an_export_is_private() {
    let script = "touch a b c; chmod 600 a; chmod 664 b c
        tfplan-view --markdown a --html b $D/tofu/plan.json; tfout-raw plain -o c $D/outputs/outputs.json
        ls -l a b c | cut -c 1-10";
    assert_eq!(in_scratch(script).ok().lines(), ["-rw-------", "-rw-rw-r--", "-rw-------"]);
}

#[test]
fn a_signal_leaves_no_temporary_file() {
    let source = tempfile::NamedTempFile::new().unwrap();
    let value = "x ".repeat(8 << 20);
    std::fs::write(&source, format!(r#"{{"s":{{"sensitive":true,"value":"{value}"}}}}"#)).unwrap();
    for signal in [rustix::process::Signal::INT, rustix::process::Signal::TERM] {
        let folder = tempfile::tempdir().unwrap();
        let script = format!(
            "exec tfout-raw s -o {}/out {}",
            folder.path().display(),
            source.path().display()
        );
        let (mut child, start) = (shell(&script).spawn().unwrap(), Instant::now());
        while folder.path().read_dir().unwrap().next().is_none() {
            assert!(start.elapsed() < Duration::from_secs(60));
        }
        rustix::process::kill_process(rustix::process::Pid::from_child(&child), signal).unwrap();
        child.wait().unwrap();
        assert_eq!(files_below(folder.path()), [folder.path().join("out")]);
    }
}

#[test]
fn github_hears_of_a_secret_before_it_is_stored() {
    let value = json!({"password": "hunter", "pin": 123456, "tokens": ["abc"], "user": "app", "zone": "Zone1"});
    let write = format!("echo '{}' > o.json", json!({"db": {"sensitive": true, "value": value}}));
    let export = "tfout-raw --format github --only db -o out o.json";
    let run = in_scratch(&format!("{write}; printf a=1 > out; {export}; head -2 out")).ok();
    let masks = [&value.to_string(), "hunter", "123456", "abc", "Zone1"]
        .map(|it| format!("::add-mask::{it}"));
    assert_eq!(run.stdout, masks.join("\n") + "\na=1\ndb<<EOF\n");
    if cfg!(target_os = "linux") {
        in_scratch(&format!("{write}; {export} > /dev/full; test ! -e out")).ok();
    }
}

#[test]
fn a_kubernetes_object_has_a_size() {
    let export = |format: &str, bytes: usize| {
        let outputs = json!({"a": {"sensitive": false, "value": " ".repeat(bytes)}});
        feed(&format!("tfout-raw --format k8s-{format} --name n"), outputs.to_string())
    };
    assert_eq!(export("configmap", 200 << 10).ok().stderr, "");
    // In base64 the same value is a third longer.
    assert!(export("secret", 200 << 10).ok().stderr.contains("256 KiB"));
    assert!(export("configmap", 1 << 20).ok().stderr.contains("--server-side"));
    assert_eq!(export("secret", (1 << 20) + 1).refuses(&["1 MiB"]).stdout, "");
}
