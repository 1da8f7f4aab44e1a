//! Runs `kubectl` at the cluster, and as the user, that a `kubernetes` backend names.

use std::env;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use crate::error::{Code, Error, Result, usage};
use crate::input::backend::Backend;
use crate::input::remote::network::Network;
use crate::input::remote::settings;
use crate::input::remote::transport::remote;

/// The name of the user that the backend's own credentials make.
const USER: &str = "tfpipe-backend";

/// The secrets of a namespace that have these labels, as JSON.
pub fn secrets(backend: &Backend, namespace: &str, labels: &str) -> Result<Vec<u8>> {
    // Any process can see the arguments of another, so credentials go in a private file.
    let folder = tempfile::tempdir()?;
    let mut own = NamedTempFile::new_in(&folder)?;
    let user = user(backend);
    let config =
        json!({"apiVersion": "v1", "kind": "Config", "users": [{"name": USER, "user": user}]});
    own.write_all(config.to_string().as_bytes())?;
    let files = [vec![own.path().to_owned()], kubeconfigs(backend)?].concat();
    let files = env::join_paths(files).map_err(|_| usage("a kubeconfig's path has a `:` in it"))?;

    let mut command = Command::new("kubectl");
    command.env("KUBECONFIG", files).args(["get", "secrets", "--output=json"]);
    command.args([format!("--namespace={namespace}"), format!("--selector={labels}")]);
    command.arg("--cache-dir").arg(folder.path().join("cache"));
    for (flag, names) in [
        ("context", ["config_context", "KUBE_CTX"]),
        ("cluster", ["config_context_cluster", "KUBE_CTX_CLUSTER"]),
        ("user", ["config_context_auth_info", "KUBE_CTX_AUTH_INFO"]),
    ] {
        command.args(backend.get(&names).map(|name| format!("--{flag}={name}")));
    }
    if !user.is_empty() {
        command.arg(format!("--user={USER}"));
    }
    if let Some(host) = backend.get(&["host", "KUBE_HOST"]) {
        command.arg(format!("--server={}", settings::endpoint(&host)?));
    }
    if backend.flag(&["insecure", "KUBE_INSECURE"]) == Some(true) {
        command.arg("--insecure-skip-tls-verify");
    } else if let Some(pem) = backend.get(&["cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"])
    {
        let path = folder.path().join("authority.pem");
        std::fs::write(&path, pem)?;
        command.arg("--certificate-authority").arg(path);
    }
    match Network::start()?.run("kubectl", command)? {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => Err(explain(&String::from_utf8_lossy(&output.stderr), namespace)),
        Err(error) if error.kind() == ErrorKind::NotFound => Err(usage(
            "the `kubernetes` backend is read with kubectl, which is not on the PATH; install it",
        )),
        Err(error) => Err(Error::new(Code::Io, format!("kubectl cannot be run: {error}"))),
    }
}

/// The files that the backend names. Like Terraform, we take neither `KUBECONFIG` nor
/// `~/.kube/config`, whose cluster may be another.
fn kubeconfigs(backend: &Backend) -> Result<Vec<PathBuf>> {
    let in_cluster = backend.flag(&["in_cluster_config", "KUBE_IN_CLUSTER_CONFIG"]) == Some(true);
    let mut paths = Vec::from_iter(backend.get(&["config_path", "KUBE_CONFIG_PATH"]));
    if paths.is_empty() {
        paths = backend.list("config_paths");
    }
    if let Some(list) = backend.get(&["KUBE_CONFIG_PATHS"]).filter(|_| paths.is_empty()) {
        paths = env::split_paths(&list).map(|path| path.to_string_lossy().into()).collect();
    }
    let paths: Vec<_> = paths.iter().filter(|_| !in_cluster).map(|it| backend.path(it)).collect();
    let has_cluster = match paths.as_slice() {
        [] => backend.get(&["host", "KUBE_HOST", "KUBERNETES_SERVICE_HOST"]).is_some(),
        paths => paths.iter().any(|path| path.is_file()),
    };
    // With no cluster to go by, kubectl would try the one that it runs in, or a local port.
    if !has_cluster {
        return Err(usage(
            "the backend names no cluster, or no kubeconfig that exists; set KUBE_CONFIG_PATH",
        ));
    }
    Ok(paths)
}

/// The backend's own credentials, as the `user` of a kubeconfig.
fn user(backend: &Backend) -> Map<String, Value> {
    let mut user = Map::new();
    for (key, names) in [
        ("token", ["token", "KUBE_TOKEN"]),
        ("username", ["username", "KUBE_USER"]),
        ("password", ["password", "KUBE_PASSWORD"]),
        ("client-certificate-data", ["client_certificate", "KUBE_CLIENT_CERT_DATA"]),
        ("client-key-data", ["client_key", "KUBE_CLIENT_KEY_DATA"]),
    ] {
        let Some(value) = backend.get(&names) else { continue };
        let value = if key.ends_with("-data") { BASE64_STANDARD.encode(value) } else { value };
        user.insert(key.into(), value.into());
    }
    // A record has this block as a list of one, or alone.
    let exec = backend.config["exec"].get(0).unwrap_or(&backend.config["exec"]);
    if let Some(program) = exec["command"].as_str() {
        let variables = exec["env"].as_object().into_iter().flatten();
        let variables: Vec<_> =
            variables.map(|(name, value)| json!({"name": name, "value": value})).collect();
        // kubectl would count a relative path from the private file.
        let path =
            std::path::absolute(backend.path(program)).ok().filter(|_| program.contains('/'));
        let exec = json!({
            "apiVersion": exec["api_version"],
            "command": path.map_or(program.into(), |path| path.to_string_lossy().into_owned()),
            "args": exec["args"],
            "env": variables,
            "interactiveMode": "Never",
        });
        user.insert("exec".into(), exec);
    }
    user
}

/// kubectl's messages can hold a response or a login program's output, so only their kind is used.
fn explain(stderr: &str, namespace: &str) -> Error {
    let says = |signs: &[&str]| signs.iter().any(|sign| stderr.contains(sign));
    let cause = if says(&["Forbidden", "Unauthorized", "must be logged in"]) {
        "access denied; check that the credentials are current and may list secrets"
    } else if says(&["Unable to connect", "connection refused", "was refused"]) {
        "cannot connect; check the cluster's address, its certificate and any login program"
    } else {
        "kubectl failed; check the kubeconfig and the context"
    };
    remote(format!("{cause}. `kubectl get secrets --namespace {namespace}` says more"))
}
