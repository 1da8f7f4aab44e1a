//! State sources against real Terraform, MinIO and Azurite, each started on loopback.
//!
//! With `terraform`, `minio`, `azurite-blob` and its `node` on the `PATH`:
//! `cargo test --test live remote -- --ignored`.

#![cfg(feature = "remote")]

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use crate::loopback::{
    AWS_KEY_ID, AWS_SECRET, AZURE_ACCOUNT, AZURE_KEY, Reply, Sandbox, Server, state,
};
use object_store::ClientOptions;
use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::azure::{AzureAccessKey, AzureAuthorizer, AzureCredential};
use object_store::client::{HttpClient, HttpConnector, HttpRequest, ReqwestConnector};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

fn program(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap();
    let found = env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("the live tests need `{name}` on the PATH"))
}

/// A MinIO or an Azurite, and a client that fills it.
struct Store {
    process: Child,
    url: String,
    sandbox: Sandbox,
    sign: fn(&mut HttpRequest),
    client: HttpClient,
    runtime: Runtime,
}

impl Store {
    /// With a bucket `states` that keeps versions.
    fn minio() -> Store {
        let command = |sandbox: &Sandbox, port| {
            let mut command = sandbox.command(program("minio"));
            command.args(["server", "data", "--address", &format!("127.0.0.1:{port}")]).envs([
                ("MINIO_ROOT_USER", AWS_KEY_ID),
                ("MINIO_ROOT_PASSWORD", AWS_SECRET),
                ("MINIO_SITE_REGION", "eu-west-2"),
                ("MINIO_UPDATE", "off"),
                ("MINIO_BROWSER", "off"),
            ]);
            command
        };
        let store = Store::start(command, "states", |request| {
            let (key_id, secret_key) = (AWS_KEY_ID.into(), AWS_SECRET.into());
            let credential = AwsCredential { key_id, secret_key, token: None };
            AwsAuthorizer::new(&credential, "s3", "eu-west-2")
                .try_authorize(request, None)
                .unwrap();
        });
        let versions =
            "<VersioningConfiguration><Status>Enabled</Status></VersioningConfiguration>";
        store.send("PUT", "states?versioning=", versions).unwrap();
        store
    }

    /// With a container `states`.
    fn azurite() -> Store {
        let command = |sandbox: &Sandbox, port: u16| {
            let mut command = sandbox.command(program("node"));
            command
                .arg(program("azurite-blob"))
                .args(["--blobHost", "127.0.0.1", "--blobPort", &port.to_string()])
                .args(["--inMemoryPersistence", "--disableTelemetry", "--silent"])
                .env("AZURITE_ACCOUNTS", format!("{AZURE_ACCOUNT}:{AZURE_KEY}"));
            command
        };
        Store::start(command, "acme/states?restype=container", |request| {
            request.headers_mut().insert("x-ms-blob-type", "BlockBlob".parse().unwrap());
            let key = AzureCredential::AccessKey(AzureAccessKey::try_new(AZURE_KEY).unwrap());
            AzureAuthorizer::new(&key, AZURE_ACCOUNT).try_authorize(request).unwrap();
        })
    }

    /// Starts a server, and waits until it lets the bucket be made.
    fn start(
        command: impl Fn(&Sandbox, u16) -> Command,
        bucket: &str,
        sign: fn(&mut HttpRequest),
    ) -> Store {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let url = format!("http://127.0.0.1:{port}");
        let sandbox = Sandbox::new(&url);
        let log = fs::File::create(sandbox.path("log")).unwrap();
        let process =
            command(&sandbox, port).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        // A proxy that is never used keeps out any of the caller's.
        let options = ClientOptions::new().with_proxy_url(&url).with_proxy_excludes("127.0.0.1");
        let client = ReqwestConnector::default().connect(&options.with_allow_http(true)).unwrap();
        let mut store =
            Store { process, url, sandbox, sign, client, runtime: Runtime::new().unwrap() };

        let start = Instant::now();
        while let Err(error) = store.send("PUT", bucket, "") {
            let alive = store.process.try_wait().unwrap().is_none();
            let log = fs::read_to_string(store.sandbox.path("log")).unwrap();
            assert!(alive && start.elapsed() < Duration::from_secs(90), "{error}\n{log}");
            thread::sleep(Duration::from_millis(200));
        }
        store
    }

    fn send(&self, method: &str, path: &str, body: &str) -> Result<http::Response<String>, String> {
        let mut request = http::Request::builder()
            .method(method)
            .uri(format!("{}/{path}", self.url))
            .header("content-length", body.len())
            .body(body.to_owned().into())
            .unwrap();
        (self.sign)(&mut request);
        self.runtime.block_on(async {
            let response = self.client.execute(request).await.map_err(|error| error.to_string())?;
            let (head, body) = response.into_parts();
            let body = String::from_utf8(body.bytes().await.unwrap().to_vec()).unwrap();
            if head.status.is_success() {
                Ok(http::Response::from_parts(head, body))
            } else {
                Err(body)
            }
        })
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Makes `app` a working directory. Each apply stores the workspace's name and a `release`.
fn init(sandbox: &Sandbox, backend: Value) {
    let configuration = json!({
        "terraform": {"backend": backend},
        "variable": {"release": {"default": "1"}},
        "resource": {"terraform_data": {"this": {"input": "${terraform.workspace}-${var.release}"}}},
    });
    sandbox.write("app/main.tf.json", configuration.to_string());
    terraform(sandbox, &["init"]);
}

fn terraform(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let mut command = sandbox.command(program("terraform"));
    command.current_dir(sandbox.path("app")).env("CHECKPOINT_DISABLE", "1").args(arguments);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Applies, and gives the lineage that Terraform then reports.
fn apply(sandbox: &Sandbox, release: u32) -> String {
    terraform(sandbox, &["apply", "-auto-approve", &format!("-var=release={release}")]);
    let pulled: Value = serde_json::from_str(&terraform(sandbox, &["state", "pull"])).unwrap();
    pulled["lineage"].as_str().unwrap().into()
}

fn s3_backend(minio: &Store) -> Value {
    json!({"s3": {
        "bucket": "states", "key": "net/terraform.tfstate", "region": "eu-west-2",
        "endpoints": {"s3": minio.url}, "use_path_style": true, "use_lockfile": true,
        "skip_credentials_validation": true, "skip_metadata_api_check": true,
        "skip_requesting_account_id": true,
    }})
}

#[test]
#[ignore = "needs terraform and minio"]
fn terraform_writes_two_workspaces_to_minio() {
    let minio = Store::minio();
    let sandbox = &minio.sandbox;
    let stored = || minio.send("GET", "states/env%3A/staging/net/terraform.tfstate", "").unwrap();
    init(sandbox, s3_backend(&minio));
    let default = apply(sandbox, 1);
    terraform(sandbox, &["workspace", "new", "staging"]);
    let staging = apply(sandbox, 1);
    let older = stored();
    apply(sandbox, 2);
    let latest = stored();
    assert!(older.body().contains("staging-1") && latest.body().contains("staging-2"));

    let url = "s3://states/env:/staging/net/terraform.tfstate";
    let version = older.headers()["x-amz-version-id"].to_str().unwrap();
    for source in ["app", url] {
        assert_eq!(&sandbox.cat(&["--raw", source]).ok().stdout, latest.body());
        assert_eq!(
            &sandbox.cat(&["--raw", "--version-id", version, source]).ok().stdout,
            older.body()
        );
    }
    let run = sandbox.cat(&["--meta", "--all-workspaces", "app"]);
    assert_eq!(run.ok().column("lineage"), [default.as_str(), &staging]);
    assert_eq!(run.column("file"), ["s3://states/net/terraform.tfstate", url]);
    let about: Value = serde_json::from_str(&terraform(sandbox, &["version", "-json"])).unwrap();
    assert_eq!(run.column("terraform_version")[0], about["terraform_version"]);
    assert_eq!(
        sandbox.cat(&["--meta", "--workspace", "default", "app"]).ok().column("lineage"),
        [default]
    );

    let unknown = "00000000-0000-4000-8000-000000000001";
    sandbox.cat(&["--meta", "--version-id", unknown, url]).fails(url, &["not found"]);
    let wrong = [("AWS_SECRET_ACCESS_KEY", "CANARY-wrong")];
    sandbox.cat_with(&wrong, &["--meta", "app"]).fails(url, &["denied"]);
}

#[test]
#[ignore = "needs terraform and minio"]
fn the_stored_version_is_shown_where_state_pull_rewrites_it() {
    let minio = Store::minio();
    minio.send("PUT", "states/net/terraform.tfstate", &state("old")).unwrap();
    init(&minio.sandbox, s3_backend(&minio));
    assert!(!terraform(&minio.sandbox, &["state", "pull"]).contains("1.5.7"));
    assert_eq!(minio.sandbox.cat(&["--meta", "app"]).ok().column("terraform_version"), ["1.5.7"]);
}

#[test]
#[ignore = "needs minio"]
fn minio_lists_more_than_a_page() {
    let minio = Store::minio();
    let names: Vec<_> = (0..1100).map(|n| format!("{n:04}")).collect();
    for name in &names {
        minio.send("PUT", &format!("states/all/{name}/state"), &state(name)).unwrap();
    }
    minio.send("PUT", "states/all/0500/README", "# Notes").unwrap();
    minio.send("PUT", "states/all/folder/", "").unwrap();
    minio.send("PUT", "states/allied", &state("outside")).unwrap();
    assert_eq!(minio.sandbox.cat(&["--meta", "s3://states/all/"]).ok().column("lineage"), names);
    minio.sandbox.cat(&["--meta", "s3://typo/"]).fails("s3://typo/", &["not found"]);
}

#[test]
#[ignore = "needs minio"]
fn minio_names_its_region() {
    let minio = Store::minio();
    let sandbox = &minio.sandbox;
    minio.send("PUT", "states/key", &state("a")).unwrap();
    // The sandbox's AWS_REGION is the wrong one, which MinIO refuses when a backend insists on it.
    assert_eq!(sandbox.cat(&["--raw", "s3://states/key"]).ok().stdout, state("a"));
    let config = json!({"bucket": "states", "key": "key", "region": "us-east-1"});
    let record = json!({"version": 3, "backend": {"type": "s3", "config": config}});
    sandbox.write("app/.terraform/terraform.tfstate", record.to_string());
    sandbox.cat(&["--raw", "app"]).fails("s3://states/key", &["check the region"]);
}

#[test]
#[ignore = "needs azurite-blob"]
fn azurite_serves_blobs_prefixes_and_workspaces() {
    let azurite = Store::azurite();
    let sandbox = &azurite.sandbox;
    for key in ["net/a.tfstate", "net/a.tfstateenv:prod", "net/b", "other"] {
        azurite.send("PUT", &format!("acme/states/{key}"), &state(key)).unwrap();
    }
    assert_eq!(sandbox.cat(&["--raw", "az://states/other"]).ok().stdout, state("other"));
    let listed = sandbox.cat(&["--meta", "az://states/net/"]).ok().column("lineage");
    assert_eq!(listed, ["net/a.tfstate", "net/a.tfstateenv:prod", "net/b"]);

    let config = json!({"storage_account_name": AZURE_ACCOUNT, "container_name": "states",
                        "key": "net/a.tfstate", "access_key": AZURE_KEY});
    let record = json!({"version": 3, "backend": {"type": "azurerm", "config": config}});
    sandbox.write("app/.terraform/terraform.tfstate", record.to_string());
    let wrong = [("ARM_ACCESS_KEY", "CANARYwrong0")];
    let run = sandbox.cat_with(&wrong, &["--meta", "--all-workspaces", "app"]);
    assert_eq!(run.ok().column("lineage"), listed[..2]);

    sandbox
        .cat_with(&wrong, &["--meta", "az://states/other"])
        .fails("az://states/other", &["denied"]);
    sandbox.cat(&["--meta", "az://states/typo"]).fails("az://states/typo", &["not found"]);
}

#[test]
#[ignore = "needs terraform"]
fn terraform_writes_to_an_http_backend() {
    let stored = Mutex::new(String::new());
    let server = Server::start(move |request| {
        // me:CANARY/
        if request.header("authorization") != "Basic bWU6Q0FOQVJZLw==" {
            return Reply::new(401, "");
        }
        let mut stored = stored.lock().unwrap();
        if request.method == "POST" {
            stored.clone_from(&request.body);
        }
        Reply::new(if stored.is_empty() { 404 } else { 200 }, stored.as_str())
    });
    let (sandbox, address) = (Sandbox::new(&server.url), format!("{}/state", server.url));
    init(&sandbox, json!({"http": {"address": address, "username": "me", "password": "CANARY/"}}));
    sandbox.cat(&["--meta", "app"]).fails(&address, &["no state"]);

    apply(&sandbox, 1);
    let posted = server.requests().into_iter().rfind(|request| request.method == "POST").unwrap();
    for source in ["app", &address.replace("://", "://me:CANARY%2F@")] {
        assert_eq!(sandbox.cat(&["--raw", source]).ok().stdout, posted.body);
    }
    sandbox.cat(&["--meta", &address]).fails(&address, &["denied"]);
}

#[test]
#[ignore = "needs terraform"]
fn terraform_writes_two_local_workspaces() {
    let sandbox = Sandbox::new(&Server::start(|_| Reply::new(500, "")).url);
    init(&sandbox, json!({"local": {"path": "kept/main.json", "workspace_dir": "spaces"}}));
    let default = apply(&sandbox, 1);
    terraform(&sandbox, &["workspace", "new", "staging"]);
    let staging = apply(&sandbox, 1);
    assert_eq!(sandbox.cat(&["--meta", "app"]).ok().column("lineage"), [staging.as_str()]);
    let run = sandbox.cat(&["--meta", "--all-workspaces", "app"]);
    assert_eq!(run.ok().column("lineage"), [default, staging]);
}
