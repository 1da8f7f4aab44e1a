//! State sources against real Terraform, MinIO and Azurite, each started on loopback.
//!
//! With `terraform`, `minio`, `azurite-blob` and its `node` on the `PATH`:
//! `cargo test --test live remote -- --ignored`.

#![cfg(feature = "remote")]

use std::process::Command;
use std::sync::Mutex;

use crate::loopback::{
    AWS_KEY_ID, AWS_SECRET, AZURE_ACCOUNT, AZURE_KEY, Reply, Sandbox, Server, state,
};
use crate::programs::{Daemon, apply, free_port, init, program, terraform};
use object_store::ClientOptions;
use object_store::aws::{AwsAuthorizer, AwsCredential};
use object_store::azure::{AzureAccessKey, AzureAuthorizer, AzureCredential};
use object_store::client::{HttpClient, HttpConnector, HttpRequest, ReqwestConnector};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

/// A MinIO or an Azurite, and a client that fills it.
struct Store {
    _daemon: Option<Daemon>,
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
            if request.uri().query().is_none() {
                request.headers_mut().insert("x-ms-blob-type", "BlockBlob".parse().unwrap());
            }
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
        let port = free_port();
        let url = format!("http://127.0.0.1:{port}");
        let sandbox = Sandbox::new(&url);
        // A proxy that is never used keeps out any of the caller's.
        let options = ClientOptions::new().with_proxy_url(&url).with_proxy_excludes("127.0.0.1");
        let client = ReqwestConnector::default().connect(&options.with_allow_http(true)).unwrap();
        let runtime = Runtime::new().unwrap();
        let store = Store { _daemon: None, url, sandbox, sign, client, runtime };
        let is_ready = || store.send("PUT", bucket, "").is_ok();
        Store { _daemon: Some(Daemon::start(command(&store.sandbox, port), is_ready)), ..store }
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

    // The lock's versions lie beside the state's, and `workspace new` stored the first.
    let listed = sandbox.cat(&["--versions", "app"]);
    let ids = listed.ok().column_of("version", "version_id");
    assert_eq!(ids[..2], [latest.headers()["x-amz-version-id"].to_str().unwrap(), version]);
    assert_eq!(listed.column_of("version", "current"), ["true", "false", "false"]);
    assert_eq!(listed.column_of("version", "size")[1], older.body().len().to_string());
    let diff = env!("CARGO_BIN_EXE_tfstate-diff");
    let changed = sandbox.run(diff, &[], &["-a", "--since", "previous", "app"]);
    assert_eq!(changed.column_of("attribute", "before"), ["staging-1", "staging-1"]);
    assert_eq!(changed.column_of("attribute", "after"), ["staging-2", "staging-2"]);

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
fn minio_lists_more_than_a_page_of_versions_of_a_deleted_state() {
    let (minio, url) = (Store::minio(), "s3://states/a b+c");
    let put = |number: u32| {
        let stored = minio.send("PUT", "states/a%20b%2Bc", &state(&number.to_string())).unwrap();
        stored.headers()["x-amz-version-id"].to_str().unwrap().to_owned()
    };
    let mut ids: Vec<_> = (0..1010).map(put).collect();
    ids.reverse();
    minio.send("DELETE", "states/a%20b%2Bc", "").unwrap();
    let listed = minio.sandbox.cat(&["--versions", url]);
    assert_eq!(listed.ok().column_of("version", "version_id"), ids);
    assert!(!listed.column_of("version", "current").contains(&"true".into()));
    let newest = minio.sandbox.cat(&["--raw", "--version-id", &ids[0], url]);
    assert_eq!(newest.ok().stdout, state("1009"));
}

#[test]
#[ignore = "needs minio"]
fn minio_grants_a_role() {
    let minio = Store::minio();
    minio.send("PUT", "states/key", &state("a")).unwrap();
    let denial = json!({"Version": "2012-10-17", "Statement":
        [{"Effect": "Deny", "Action": ["s3:*"], "Resource": ["arn:aws:s3:::*"]}]});
    let cat = |policy: Option<String>| {
        let role = json!({"role_arn": "arn:aws:iam::1:role/a", "policy": policy});
        let config =
            json!({"bucket": "states", "key": "key", "region": "eu-west-2", "assume_role": role});
        minio.sandbox.record("s3", config);
        minio.sandbox.cat(&["--raw", "app"])
    };
    assert_eq!(cat(None).ok().stdout, state("a"));
    cat(Some(denial.to_string())).fails("s3://states/key", &["denied"]);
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
    sandbox.record("s3", config);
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
    sandbox.record("azurerm", config);
    let wrong = [("ARM_ACCESS_KEY", "CANARYwrong0")];
    let run = sandbox.cat_with(&wrong, &["--meta", "--all-workspaces", "app"]);
    assert_eq!(run.ok().column("lineage"), listed[..2]);

    sandbox
        .cat_with(&wrong, &["--meta", "az://states/other"])
        .fails("az://states/other", &["denied"]);
    sandbox.cat(&["--meta", "az://states/typo"]).fails("az://states/typo", &["not found"]);
}

#[test]
#[ignore = "needs azurite-blob"]
fn azurite_lists_and_serves_snapshots() {
    let (azurite, url) = (Store::azurite(), "az://states/net/a");
    let snapshot = |lineage| {
        azurite.send("PUT", "acme/states/net/a", &state(lineage)).unwrap();
        let made = azurite.send("PUT", "acme/states/net/a?comp=snapshot", "").unwrap();
        format!("snapshot:{}", made.headers()["x-ms-snapshot"].to_str().unwrap())
    };
    let [first, second] = ["first", "second"].map(snapshot);
    for key in ["net/a", "net/aenv:prod"] {
        azurite.send("PUT", &format!("acme/states/{key}"), &state("now")).unwrap();
    }
    let listed = azurite.sandbox.cat(&["--versions", url]);
    assert_eq!(listed.ok().column_of("version", "version_id"), ["null", &second, &first]);
    assert_eq!(listed.column_of("version", "current"), ["true", "false", "false"]);
    let oldest = azurite.sandbox.cat(&["--raw", "--version-id", &first, url]);
    assert_eq!(oldest.ok().stdout, state("first"));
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
