//! Runs the steps of the workflow in `examples/monorepo`, and reads the caches that real Terragrunt
//! leaves. It needs `terragrunt` and `tofu` on the `PATH`. A script stands in for `gh`.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Mutex;

use saphyr_parser::{Event, Parser};
use serde_json::{Value, json};

use crate::loopback::{Reply, Sandbox, Server};
use crate::support::*;

/// A checkout of the example, on a machine that can reach nothing.
struct Repository(Sandbox);

/// What came of the workflow.
struct Job {
    failed_steps: Vec<String>,
    log: String,
    comment: String,
}

impl Repository {
    fn new() -> Repository {
        let repository = Repository(Sandbox::new(&Server::start(|_| Reply::new(500, "")).url));
        let gh = "#!/bin/sh\n[ \"$1 $2 $3 $4 $GH_TOKEN\" = 'pr comment 7 --body-file token' ] && cp \"$5\" \"$HOME/posted.md\"\n";
        repository.0.write("bin/gh", gh);
        // Whoever has tried the example has left caches and states in it.
        let copy = format!(
            "chmod +x bin/gh && tar -C '{}/examples/monorepo' --exclude .terragrunt-cache --exclude state --exclude plans -c . | tar -x",
            env!("CARGO_MANIFEST_DIR")
        );
        repository.sh(&copy).ok();
        repository
    }

    fn sh(&self, script: &str) -> Run {
        self.sh_with(script, &BTreeMap::new())
    }

    fn sh_with(&self, script: &str, variables: &BTreeMap<String, String>) -> Run {
        let (own, tools) = (self.0.path("bin"), bin_dir().display());
        let path = format!("{}:{tools}:{}", own.display(), std::env::var("PATH").unwrap());
        let mut command = self.0.command("bash");
        command.args(["-e", "-c", script]).env("PATH", path).env("CHECKPOINT_DISABLE", "1");
        command.env("RUNNER_TEMP", self.0.path("temp")).envs(variables);
        run(command, b"")
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.0.path(file)).unwrap();
        assert!(text.contains(old), "{file}");
        self.0.write(file, text.replace(old, new));
    }

    /// Runs the commands that the README shows under a heading, in its `block`th block.
    fn follow_readme(&self, heading: &str, block: usize) -> Run {
        let readme = fs::read_to_string(self.0.path("README.md")).unwrap();
        let mut blocks = readme.split_once(heading).unwrap().1.split("```sh\n").skip(1);
        self.sh(&format!("set +e\n{}", blocks.nth(block).unwrap().split("```").next().unwrap()))
    }

    /// Runs each step as GitHub does: after a failure, only those that ask for it.
    fn run_workflow(&self) -> Job {
        self.sh("rm -rf temp posted.md; mkdir temp").ok();
        let workflow =
            yaml(&fs::read_to_string(self.0.path(".github/workflows/plan.yml")).unwrap());
        let mut context = BTreeMap::from(
            [("github.token", "token"), ("github.event.number", "7")]
                .map(|(name, value)| (format!("${{{{ {name} }}}}"), value)),
        );
        let (mut failed_steps, mut log) = (Vec::new(), String::new());
        for step in workflow["jobs"]["plan"]["steps"].as_array().unwrap() {
            let text = |key: &str| step[key].as_str();
            let runs = match text("if") {
                None => failed_steps.is_empty(),
                Some("${{ !cancelled() }}") => true,
                Some(other) => panic!("this test does not know the condition {other}"),
            };
            let Some(script) = text("run").filter(|_| runs) else { continue };
            let variables = step["env"].as_object().into_iter().flatten();
            let variables = variables
                .map(|(name, value)| (name.clone(), context[value.as_str().unwrap()].to_owned()));
            let folder = text("working-directory").unwrap_or(".");
            let run = self.sh_with(&format!("cd {folder}\n{script}"), &variables.collect());
            log.extend([run.stdout, run.stderr]);
            failed_steps.extend((run.status != 0).then(|| text("name").unwrap().to_owned()));
            if let Some(id) = text("id") {
                let outcome = if run.status == 0 { "success" } else { "failure" };
                context.insert(format!("${{{{ steps.{id}.outcome }}}}"), outcome);
            }
        }
        let comment = fs::read_to_string(self.0.path("posted.md")).expect(&log);
        Job { failed_steps, log, comment }
    }
}

impl Job {
    #[track_caller]
    fn expect(&self, failed_steps: &[&str], words: &[&str]) {
        assert_eq!(self.failed_steps, failed_steps, "{}", self.log);
        for word in words {
            assert!(self.comment.contains(word), "no {word:?} in:\n{}", self.comment);
        }
    }
}

/// A YAML document, with every scalar as a string.
fn yaml(text: &str) -> Value {
    let mut open = vec![Vec::new()];
    for event in Parser::new_from_str(text) {
        let value = match event.unwrap().0 {
            Event::Scalar(text, ..) => json!(text),
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                open.push(Vec::new());
                continue;
            }
            Event::SequenceEnd => Value::Array(open.pop().unwrap()),
            Event::MappingEnd => {
                let member =
                    |pair: &[Value]| (pair[0].as_str().unwrap().to_owned(), pair[1].clone());
                open.pop().unwrap().chunks(2).map(member).collect()
            }
            _ => continue,
        };
        open.last_mut().unwrap().push(value);
    }
    open.remove(0).remove(0)
}

const PLAN: &str = "Plan every stack";
const CHECK: &str = "Check the rules";
const WRITE: &str = "Write the comment";

#[test]
#[ignore = "needs terragrunt and tofu"]
fn a_rename_is_stopped_until_it_has_its_moved_block() {
    let repository = Repository::new();
    repository.run_workflow().expect(&[], &["6 to add", "`prod/app`", "`staging/database`"]);
    let created = repository.follow_readme("## Create the stacks", 0).ok();
    assert!(created.stdout.contains(r#""address":"terraform_data.database","path":"input.host""#));

    repository.edit("modules/database/main.tf", r#""database" {"#, r#""main" {"#);
    let job = repository.run_workflow();
    job.expect(&[CHECK], &["keep-data", "2 to destroy", "looks like a rename"]);
    assert!(job.log.contains("::error title=keep-data::prod/database"));

    assert!(
        repository.follow_readme("## Review a change", 0).stderr.contains("denied by keep-data")
    );
    repository.follow_readme("## Review a change", 1).ok();
    repository.run_workflow().expect(&[], &["0 to add, 0 to change, 0 to destroy"]);
}

#[test]
#[ignore = "needs terragrunt and tofu"]
fn the_comment_is_posted_when_a_stack_fails() {
    let repository = Repository::new();
    repository.edit("live/staging/database/terragrunt.hcl", "size_gb = 10", "size_gb = 1");
    repository.edit("live/prod/app/terragrunt.hcl", "1.4.0", "latest");
    let words = [
        "Planning failed",
        "**`staging/database`**: planning this stack did not succeed",
        "**`staging/app`**: this stack was not planned",
        "pinned-release",
        "4 to add",
    ];
    repository.run_workflow().expect(&[PLAN, CHECK, WRITE], &words);

    // Terragrunt stops at a syntax error before it has a stack to report.
    repository.edit("live/prod/app/terragrunt.hcl", "inputs = {", "inputs = {{");
    let job = repository.run_workflow();
    assert!(job.failed_steps[0] == PLAN && job.comment.starts_with("**Planning failed"));
}

#[test]
#[ignore = "needs terragrunt and tofu"]
fn units_and_trees_give_the_states_that_terragrunt_pulls() {
    let stored = Mutex::new(String::new());
    let server = Server::start(move |request| {
        let mut stored = stored.lock().unwrap();
        if request.method == "POST" {
            stored.clone_from(&request.body);
        }
        Reply::new(if stored.is_empty() { 404 } else { 200 }, stored.as_str())
    });
    let repository = Repository::new();
    let backend = |kind: &str, config: &str| {
        format!(
            "remote_state {{\n backend = \"{kind}\"\n generate = {{ path = \"backend.tf\", if_exists = \"overwrite\" }}\n config = {{ {config} }}\n}}\n"
        )
    };
    for (unit, configuration) in [
        ("beside", backend("local", r#"path = "${get_terragrunt_dir()}/terraform.tfstate""#)),
        ("no-backend", String::new()),
        ("web", backend("http", &format!("address = \"{}/state\"", server.url))),
    ] {
        repository.0.write(&format!("live/{unit}/terragrunt.hcl"), configuration);
        repository.0.write(&format!("live/{unit}/main.tf"), "resource \"terraform_data\" \"a\" {}");
    }
    let apply = "cd live && terragrunt run --all --non-interactive -- apply";
    repository.sh(apply).ok();
    // The second run copies the state of `beside` into its cache, and then moves on from that copy.
    repository.edit("live/beside/main.tf", "{}", "{ input = 2 }");
    // Another source gives the unit a second working directory.
    repository.sh("cp -r modules next").ok();
    repository.edit("live/prod/app/terragrunt.hcl", "modules//app", "next//app");
    repository.sh(apply).ok();
    repository.sh("! cmp -s live/beside/{.terragrunt-cache/*/*/,}terraform.tfstate").ok();
    assert_eq!(repository.sh("ls -d live/prod/app/.terragrunt-cache/*/*").ok().lines().len(), 2);

    let meta = "tfstate-cat --meta --fields lineage,serial,instances";
    let mut all = String::new();
    for unit in [
        "beside",
        "no-backend",
        "prod/app",
        "prod/database",
        "staging/app",
        "staging/database",
        "web",
    ] {
        let pulled =
            repository.sh(&format!("cd live/{unit}; terragrunt run -- state pull | {meta}"));
        let pulled = pulled.ok().stdout;
        assert_eq!(repository.sh(&format!("{meta} live/{unit}")).ok().stdout, pulled, "{unit}");
        all += &pulled;
    }
    let tree = repository.sh(&format!("{meta} -r live")).ok();
    assert_eq!((tree.stdout, tree.stderr), (all, String::new()));
    assert_eq!(repository.sh(&format!("{meta} -r")).ok().lines().len(), 7);
}
