//! Runs Terraform, and the servers that it keeps states in, inside a sandbox.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::loopback::Sandbox;

pub fn program(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let found = env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("the live tests need `{name}` on the PATH"))
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A server that ends when this is dropped.
pub struct Daemon(Child);

impl Daemon {
    /// Starts a server, and waits until it `is_ready`.
    pub fn start(mut command: Command, is_ready: impl Fn() -> bool) -> Daemon {
        let log = NamedTempFile::new().unwrap();
        command
            .stdout(log.as_file().try_clone().unwrap())
            .stderr(log.as_file().try_clone().unwrap());
        let (mut daemon, start) = (Daemon(command.spawn().unwrap()), Instant::now());
        while !is_ready() {
            let is_alive = daemon.0.try_wait().unwrap().is_none();
            let is_early = start.elapsed() < Duration::from_secs(180);
            assert!(is_alive && is_early, "{}", fs::read_to_string(&log).unwrap());
            thread::sleep(Duration::from_millis(200));
        }
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // PostgreSQL needs this signal to end its children and free its shared memory.
        if matches!(self.0.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.0), Signal::QUIT);
            thread::sleep(Duration::from_millis(500));
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Makes `app` a working directory. Each apply stores the workspace's name and a `release`.
pub fn init(sandbox: &Sandbox, backend: Value) {
    let configuration = json!({
        "terraform": {"backend": backend},
        "variable": {"release": {"default": "1"}},
        "resource": {"terraform_data": {"this": {"input": "${terraform.workspace}-${var.release}"}}},
    });
    sandbox.write("app/main.tf.json", configuration.to_string());
    terraform(sandbox, &["init"]);
}

pub fn terraform(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let mut command = sandbox.command(program("terraform"));
    command.current_dir(sandbox.path("app")).env("CHECKPOINT_DISABLE", "1").args(arguments);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Applies, and gives the lineage that Terraform then reports.
pub fn apply(sandbox: &Sandbox, release: u32) -> String {
    terraform(sandbox, &["apply", "-auto-approve", &format!("-var=release={release}")]);
    let pulled: Value = serde_json::from_str(&terraform(sandbox, &["state", "pull"])).unwrap();
    pulled["lineage"].as_str().unwrap().into()
}
