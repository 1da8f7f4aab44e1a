//! tfout-raw. Each export goes through its real reader, and must give the bytes of `output -raw`.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;

use crate::support::*;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use saphyr_parser::{Event, Parser};
use serde_json::json;

type Variables = BTreeMap<String, String>;

/// Each output that `terraform output -raw` prints, and what it prints.
fn raw_outputs() -> Variables {
    let read = |file: &std::path::PathBuf| {
        (
            file.file_name().unwrap().to_str().unwrap().to_owned(),
            std::fs::read_to_string(file).unwrap(),
        )
    };
    files_below(&data("outputs/raw")).iter().map(read).collect()
}

#[test]
fn raw_bytes_are_terraforms_from_every_form() {
    assert_eq!(raw_outputs().len(), 39);
    for (name, expected) in raw_outputs() {
        for form in ["terraform.tfstate", "state-show.json", "outputs.json"] {
            assert_eq!(
                sh(&format!("tfout-raw {name} outputs/{form}")).ok().stdout,
                expected,
                "{name} from {form}"
            );
        }
    }
}

#[test]
fn a_name_goes_on_as_a_path() {
    let get = |name: &str| sh(&format!("tfout-raw '{name}' < outputs/outputs.json"));
    assert_eq!(get("nested.db.ports[1]").ok().stdout, "5433");
    assert_eq!(get(r#"map["a.b"]"#).ok().stdout, "1");
    assert_eq!(get("tuple").ok().stdout, r#"["a",1,true,null]"#);
    assert_eq!(get("value.value").ok().stdout, "inner");
    assert_eq!(get("nested.db.opts").exits(1).stdout, "");
}

#[test]
fn a_missing_output_is_exit_1_with_the_nearest_names() {
    let run = sh("tfout-raw quote outputs/terraform.tfstate").exits(1);
    assert!(run.stdout.is_empty() && run.stderr.contains("nearest: quotes"), "{}", run.stderr);
    for empty in ["destroyed.tfstate", "destroyed-show.json", "destroyed-outputs.json"] {
        let run = sh(&format!("tfout-raw a destroy/{empty}")).exits(1);
        assert!(
            run.stdout.is_empty() && run.stderr.contains("no outputs at all"),
            "{}",
            run.stderr
        );
    }
    assert_eq!(
        sh("head -c 5000 outputs/terraform.tfstate | tfout-raw above_2_53").exits(2).stdout,
        ""
    );
    sh("cat outputs/outputs.json outputs/outputs.json | tfout-raw plain").refuses(&["2 states"]);
}

#[test]
fn rows_mask_values_and_the_keys_in_their_types() {
    let rows = |flags: &str| {
        sh(&format!("tfout-raw --all --only object --fields type,sensitive,value {flags} secrets/outputs.json")).ok().rows()
    };
    assert_eq!(rows(""), [json!({"type": "object", "sensitive": true, "value": "(sensitive)"})]);
    assert_eq!(rows("--show-sensitive")[0]["value"]["user"], "app");
}

/// Exports every raw output under a key that any format takes. Those in `refused` must fail by name.
fn round_trip(format: &str, refused: &[&str], read_back: impl Fn(&str) -> Variables) {
    let (mut flags, mut expected) = (String::new(), Variables::new());
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/export");
    let export = |flags: &str| {
        sh(&format!(
            "tfout-raw --format {format} -o {} {flags} outputs/terraform.tfstate",
            file.display()
        ))
    };
    for (number, (name, value)) in raw_outputs().into_iter().enumerate() {
        let only = format!(" --only K{number}={name}");
        if refused.contains(&name.as_str()) {
            assert_eq!(
                export(&format!("--only plain {only}")).refuses(&[&format!("`{name}`")]).stdout,
                ""
            );
            assert!(!file.exists());
        } else {
            flags += &only;
            expected.insert(format!("K{number}"), value);
        }
    }
    export(&flags).ok();
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(read_back(&std::fs::read_to_string(&file).unwrap()), expected);
}

#[test]
fn sh_round_trips_through_bash_and_dash() {
    for shell in ["bash", "sh"] {
        round_trip("sh", &["control"], |script| {
            let environment =
                feed(&format!("env -i {shell} -c \"$(cat); env -0\""), script.to_owned() + ":")
                    .ok()
                    .stdout;
            let variables =
                environment.split_terminator('\0').map(|pair| pair.split_once('=').unwrap());
            variables
                .filter(|(key, _)| !["PWD", "SHLVL", "_"].contains(key))
                .map(|(key, value)| (key.into(), value.into()))
                .collect()
        });
    }
}

#[test]
fn dotenv_round_trips_through_dotenvy() {
    round_trip("dotenv", &["control", "crlf"], |text| {
        dotenvy::from_read_iter(text.as_bytes()).map(Result::unwrap).collect()
    });
}

/// GitHub's grammar: `NAME<<DELIMITER`, the value's lines, then the delimiter alone on a line.
fn read_github(text: &str) -> Variables {
    let (mut lines, mut variables) = (text.split_terminator('\n'), Variables::new());
    while let Some(line) = lines.next() {
        let (name, delimiter) = line.split_once("<<").unwrap();
        variables.insert(
            name.to_owned(),
            lines.by_ref().take_while(|line| *line != delimiter).collect::<Vec<_>>().join("\n"),
        );
    }
    variables
}

#[test]
fn github_round_trips_through_its_grammar() {
    round_trip("github", &["control"], read_github);
}

#[test]
fn github_appends_and_masks() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "old<<X\n1\nX\n").unwrap();
    let secret = "100%\nEOF\nEOF_\n::error::x";
    let outputs = json!({"a": {"sensitive": true, "value": secret}}).to_string();
    let run = feed(
        &format!("GITHUB_OUTPUT={} tfout-raw --format github --only a", file.path().display()),
        &outputs,
    )
    .ok();
    assert_eq!(
        run.lines(),
        ["100%25", "EOF", "EOF_", "::error::x"].map(|line| format!("::add-mask::{line}"))
    );
    let expected = Variables::from([("old".into(), "1".into()), ("a".into(), secret.into())]);
    assert_eq!(read_github(&std::fs::read_to_string(&file).unwrap()), expected);
    feed("tfout-raw --format github", outputs).refuses(&["GITHUB_OUTPUT"]);
}

fn read_manifest(yaml: &str, kind: &str) -> Variables {
    let scalars: Vec<String> = Parser::new_from_str(yaml)
        .filter_map(|event| {
            if let Event::Scalar(text, ..) = event.unwrap().0 {
                Some(text.into_owned())
            } else {
                None
            }
        })
        .collect();
    assert_eq!(scalars[..4], ["apiVersion", "v1", "kind", kind]);
    let (head, data) =
        scalars.split_at(scalars.iter().position(|scalar| scalar == "data").unwrap() + 1);
    assert!(head.join(" ").contains("metadata name app namespace prod"));
    data.chunks(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect()
}

#[test]
fn kubernetes_round_trips_through_yaml_and_base64() {
    round_trip("k8s-configmap --name app --namespace prod", &[], |yaml| {
        read_manifest(yaml, "ConfigMap")
    });
    round_trip("k8s-secret --name app --namespace prod", &[], |yaml| {
        let decode =
            |(key, value)| (key, String::from_utf8(STANDARD.decode(value).unwrap()).unwrap());
        read_manifest(yaml, "Secret").into_iter().map(decode).collect()
    });
}

#[test]
fn bad_keys_and_names_are_errors() {
    let export = |flags: &str| sh(&format!("tfout-raw {flags} outputs/outputs.json"));
    export("--format sh --only with-dash").refuses(&["`with-dash`", "--only KEY=with-dash"]);
    export("--format sh --only RANDOM=plain").refuses(&["shell has its own use"]);
    export("--format dotenv --only plain --prefix '$(id)'").refuses(&["cannot be a key"]);
    export("--format k8s-secret --name app --only größe").refuses(&["--only KEY=größe"]);
    export("--format sh --upper --only with_dash --only WITH_DASH")
        .refuses(&["`with_dash`", "`WITH_DASH`"]);
    export("--format github -o /dev/null --only with_dash --only WITH_DASH")
        .refuses(&["`with_dash`", "`WITH_DASH`"]);
    export("--format k8s-secret").refuses(&["--name"]);
    export("--format k8s-secret --name 'a\"b'").refuses(&["lower-case"]);
    assert_eq!(export("--format sh --only plain --only plane").exits(1).stdout, "");
    assert_eq!(export("--all --only plane").exits(1).stdout, "");
    assert_eq!(export("--format sh --only 'z*'").exits(1).stdout, "");
    assert_eq!(
        export("--format sh --only 'bool_*' --exclude '*false' --prefix tf_ --upper").ok().stdout,
        "export TF_BOOL_TRUE='true'\n"
    );
}

#[test]
fn a_secret_is_exported_only_when_asked_for() {
    let export =
        |flags: &str| sh(&format!("tfout-raw --only plain {flags} outputs/outputs.json")).ok();
    let run = export("--format sh --only 'sec*'");
    assert!(
        run.stdout == "export plain='hello'\n" && run.stderr.contains("`secret` is sensitive"),
        "{}",
        run.stderr
    );
    assert!(!export("--format k8s-configmap --name a --only 'sec*'").stdout.contains("secret"));
    for flags in [
        "--format sh --only secret",
        "--format sh --only 'sec*' --show-sensitive",
        "--format k8s-secret --name a --only 'sec*'",
    ] {
        assert!(export(flags).stdout.contains("secret"), "{flags}");
    }
}
