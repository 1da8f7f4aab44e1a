//! Finds the token for a host where Terraform and OpenTofu look for it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use super::cli_config;
use crate::error::{Result, usage};
use crate::input::backend::Backend;
use crate::input::remote::network::Network;
use crate::input::remote::transport::remote;

/// The token for `host`, which is in lower case. No other host's token is ever returned.
pub fn find(backend: &Backend, host: &str) -> Result<String> {
    if let Some(token) = backend.get(&["token"]).or_else(|| in_environment(host)) {
        return Ok(token);
    }
    let mut helper = None;
    for file in files(backend) {
        let Ok(text) = fs::read_to_string(&file) else { continue };
        let config = cli_config::parse(&text).ok_or_else(|| {
            usage(format!("{} cannot be read as a CLI configuration", file.display()))
        })?;
        let mut blocks = config["credentials"].as_object().into_iter().flatten();
        let block = blocks.find(|(name, _)| same_host(name, host));
        if let Some(token) = block.and_then(|(_, block)| block["token"].as_str()) {
            return Ok(token.into());
        }
        helper =
            helper.or_else(|| config["credentials_helper"].as_object()?.clone().into_iter().next());
    }
    let token = helper.map(|(name, block)| from_helper(&name, &block, host)).transpose()?;
    token.flatten().ok_or_else(|| {
        let variable = host.replace('-', "__").replace('.', "_");
        remote(format!(
            "no token for {host}; run `terraform login {host}`, or set TF_TOKEN_{variable}"
        ))
    })
}

fn same_host(name: &str, host: &str) -> bool {
    name.strip_suffix(":443").unwrap_or(name).eq_ignore_ascii_case(host)
}

fn in_environment(host: &str) -> Option<String> {
    env::vars_os().find_map(|(name, token)| {
        let name = name.to_str()?.strip_prefix("TF_TOKEN_")?.replace("__", "-").replace('_', ".");
        token.into_string().ok().filter(|token| same_host(&name, host) && !token.is_empty())
    })
}

/// The folders that hold more configuration, and plugins.
fn folders() -> Vec<PathBuf> {
    let xdg = env::var_os("XDG_CONFIG_HOME").map(|folder| Path::new(&folder).join("opentofu"));
    env::home_dir().map(|home| home.join(".terraform.d")).into_iter().chain(xdg).collect()
}

/// The files of the CLI configuration. Terraform lets a later file win, so the last comes first.
fn files(backend: &Backend) -> Vec<PathBuf> {
    if let Some(file) = backend.get(&["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"]) {
        return vec![file.into()];
    }
    let mut files = Vec::new();
    for folder in folders() {
        let is_config = |name: &str| name.ends_with(".tfrc") || name.ends_with(".tfrc.json");
        files.extend(entries(&folder, |name| is_config(name) || name == "tofurc"));
    }
    let home = env::home_dir();
    files.extend(home.iter().flat_map(|home| [home.join(".terraformrc"), home.join(".tofurc")]));
    files
}

/// The entries of a folder whose names are `wanted`, the last name first.
fn entries(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let entries = entries.filter(|entry| entry.file_name().to_str().is_some_and(&wanted));
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

/// Runs `terraform-credentials-NAME ARGS get HOST`, from a folder of plugins.
fn from_helper(name: &str, block: &Value, host: &str) -> Result<Option<String>> {
    let program = format!("terraform-credentials-{name}");
    let is_it = |file: &str| file == program || file.starts_with(&format!("{program}_v"));
    let system = env::consts::OS.replace("macos", "darwin");
    let processor = env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    let places = folders().into_iter().map(|folder| folder.join("plugins"));
    let places = places.flat_map(|folder| [folder.join(format!("{system}_{processor}")), folder]);
    let Some(path) = places.flat_map(|folder| entries(&folder, is_it)).next() else {
        return Err(usage("the `credentials_helper` is not in ~/.terraform.d/plugins; install it"));
    };
    let mut command = Command::new(path);
    let arguments = block["args"].as_array().into_iter().flatten();
    command.args(arguments.filter_map(Value::as_str)).args(["get", host]);
    let output = Network::start()?.run("the credentials helper", command)?;
    let output = output.ok().filter(|output| output.status.success());
    let answer = output.and_then(|output| serde_json::from_slice::<Value>(&output.stdout).ok());
    let answer = answer.ok_or_else(|| {
        remote(format!("the `credentials_helper` failed; run it with `get {host}` to see why"))
    })?;
    Ok(answer["token"].as_str().map(String::from))
}
