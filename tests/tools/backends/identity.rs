//! A state is read as the identity that Terraform would use, or the difference is named.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::json;

use crate::clouds::*;
use crate::identities;
use crate::loopback::{Reply, Server, state};

#[test]
fn s3_is_read_as_terraform_reads_it() {
    identities::check(|sandbox, config, variables| {
        sandbox.record("s3", config);
        sandbox.cat_with(variables, &["--meta", "app"]).status == Some(0)
    });
}

#[test]
fn a_profile_may_run_a_program_and_may_not_go_in_a_circle() {
    let (server, sandbox) = serve_aws();
    let keys = json!({"Version": 1, "AccessKeyId": "PROGRAM", "SecretAccessKey": "CANARY"});
    sandbox.script("bin/keys", &format!("echo '{keys}'"));
    std::os::unix::fs::symlink("/bin/sh", sandbox.path("bin/sh")).unwrap();
    sandbox.write(
        ".aws/config",
        "[profile program]\ncredential_process = keys\n\
         [profile a]\nrole_arn = role/a\nsource_profile = b\n\
         [profile b]\nrole_arn = role/b\nsource_profile = a\n",
    );
    let cat = |profile| {
        let variables = [NO_AWS_KEYS[0], ("AWS_PROFILE", profile)];
        sandbox.cat_with(&variables, &["--meta", "s3://b/key"])
    };
    cat("program").ok();
    assert_eq!(signer(&server.last()).0, "PROGRAM");
    cat("a").fails("s3://b/key", &["profile"]);
}

#[test]
fn a_role_that_is_about_to_expire_is_assumed_again() {
    let (objects, count) = (states(&["key"]), AtomicU32::new(0));
    let (server, sandbox) = serve(move |request| {
        if request.method != "POST" {
            return bucket(&objects, request);
        }
        let number = count.fetch_add(1, Ordering::SeqCst);
        let year = if number == 0 { 2000 } else { 2200 };
        let keys = format!(
            "<AccessKeyId>KEY{number}</AccessKeyId><SecretAccessKey>CANARY</SecretAccessKey>\
             <Expiration>{year}-01-01T00:00:00Z</Expiration>"
        );
        let result =
            format!("<AssumeRoleResult><Credentials>{keys}</Credentials></AssumeRoleResult>");
        Reply::new(200, format!("<Response>{result}</Response>"))
    });
    sandbox.record("s3", json!({"bucket": "b", "key": "key", "role_arn": "role/a"}));
    sandbox.cat(&["--meta", "app"]).ok();
    assert_eq!(signer(&server.last()).0, "KEY1");
}

#[test]
fn the_instances_role_is_the_last_resort_unless_the_backend_skips_it() {
    let instance = Server::start(|request| match request.path.rsplit('/').next().unwrap() {
        "token" => Reply::new(200, "CANARY").header("x-aws-ec2-metadata-token-ttl-seconds", "600"),
        "" => Reply::new(200, "host"),
        _ => {
            let keys = json!({"Code": "Success", "AccessKeyId": "INSTANCE", "Token": "CANARY",
                              "SecretAccessKey": "CANARY", "Expiration": "2200-01-01T00:00:00Z"});
            Reply::new(200, keys.to_string())
        }
    });
    let (server, sandbox) = serve_aws();
    let cat = |skip: bool| {
        let config = json!({"bucket": "b", "key": "key", "skip_metadata_api_check": skip,
                            "ec2_metadata_service_endpoint": instance.url});
        sandbox.record("s3", config);
        sandbox.cat_with(&[NO_AWS_KEYS[0], ("AWS_EC2_METADATA_DISABLED", "")], &["--meta", "app"])
    };
    cat(true).fails("app", &["no AWS credentials"]);
    assert!(instance.requests().is_empty());
    cat(false).ok();
    assert_eq!(signer(&server.last()).0, "INSTANCE");
}

#[test]
fn azure_takes_the_backends_identity_over_a_stray_key() {
    let (server, sandbox) = serve_oauth();
    sandbox.write("app/id", "client\n");
    sandbox.write("app/secret", "CANARY-file\n");
    let mut config = json!({
        "container_name": "b", "key": "key", "environment": "global", "use_azuread_auth": true,
        "tenant_id": "t", "client_id_file_path": "id", "client_secret_file_path": "secret",
    });
    sandbox.record("azurerm", config.clone());
    let stray = [("ARM_ACCESS_KEY", ""), ("AZURE_STORAGE_KEY", "CANARY00")];
    assert_eq!(sandbox.cat_with(&stray, &["--meta", "app"]).ok().stderr, "");
    let sign_in = &server.requests()[0];
    assert_eq!(form_field(sign_in, "client_id"), "client");
    assert_eq!(form_field(sign_in, "client_secret"), "CANARY-file");
    assert_eq!(server.last().header("authorization"), "Bearer CANARY-granted");

    config["client_secret_file_path"] = "CANARY".into();
    sandbox.record("azurerm", config);
    sandbox.cat_with(&stray, &["--meta", "app"]).fails("app", &["`client_secret_file_path`"]);
}

#[test]
fn google_takes_a_users_credentials_inline() {
    let (server, sandbox) = serve_oauth();
    let user = json!({"type": "authorized_user", "client_id": "c", "client_secret": "CANARY",
                      "refresh_token": "CANARY-refresh", "token_uri": format!("{}/token", server.url)});
    let variables = [("GOOGLE_OAUTH_ACCESS_TOKEN", ""), ("GOOGLE_CREDENTIALS", &user.to_string())];
    sandbox.cat_with(&variables, &["--meta", "gs://b/key"]).ok();
    assert_eq!(form_field(&server.requests()[0], "refresh_token"), "CANARY-refresh");
    assert_eq!(server.last().header("authorization"), "Bearer CANARY-granted");
}

#[test]
fn a_setting_that_is_not_followed_is_named() {
    let (_, sandbox) = serve(|_| Reply::object(state("a")));
    for (kind, setting, value) in [
        ("s3", "https_proxy", json!("CANARY")),
        ("gcs", "impersonate_service_account", json!("CANARY")),
        ("azurerm", "lookup_blob_endpoint", json!(true)),
    ] {
        let mut config = json!({"bucket": "b", "container_name": "b", "key": "key"});
        sandbox.record(kind, config.clone());
        assert_eq!(sandbox.cat(&["--meta", "app"]).ok().stderr, "");
        config[setting] = value;
        sandbox.record(kind, config);
        for mode in ["--meta", "--raw"] {
            let stderr = sandbox.cat(&[mode, "app"]).ok().stderr.clone();
            assert!(stderr.contains("warning") && stderr.contains(setting), "{stderr}");
            assert_eq!(sandbox.cat(&[mode, "-q", "app"]).ok().stderr, "");
        }
    }
    sandbox.record("azurerm", json!({"container_name": "b", "key": "key", "use_oidc": true}));
    let run = sandbox.cat_with(&[("ARM_ACCESS_KEY", "")], &["--meta", "app"]);
    run.fails("app", &["cannot get Azure credentials", "`use_oidc`"]);
}
