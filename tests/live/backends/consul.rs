//! Terraform writes to Consul.

use serde_json::json;

use super::written::{change_record, write_and_read};
use crate::clouds::serve;
use crate::loopback::{Reply, Sandbox, tls_file};
use crate::programs::{Daemon, free_port, program};

const TOKEN: &str = "CANARY-consul";

#[test]
#[ignore = "needs terraform and consul"]
fn terraform_writes_chunks_to_consul() {
    let (server, [http, https, raft, serf]) = (Sandbox::offline(), [(); 4].map(|()| free_port()));
    let config = json!({
        "disable_update_check": true, "connect": {"enabled": false}, "primary_datacenter": "dc1",
        "ports": {"http": http, "https": https, "server": raft, "serf_lan": serf,
                  "serf_wan": -1, "dns": -1, "grpc": -1},
        "acl": {"enabled": true, "default_policy": "deny", "tokens": {"master": TOKEN, "agent": TOKEN}},
        "ca_file": tls_file("authority"), "cert_file": tls_file("certificate"),
        "key_file": tls_file("key"), "verify_incoming_https": true,
    });
    server.write("consul.json", config.to_string());
    let mut agent = server.command(program("consul"));
    agent.args([
        "agent",
        "-dev",
        "-bind=127.0.0.1",
        "-client=127.0.0.1",
        "-config-file=consul.json",
    ]);
    let address = format!("127.0.0.1:{http}");
    let variables = [("CONSUL_HTTP_ADDR", &*address), ("CONSUL_HTTP_TOKEN", TOKEN)];
    let consul = |arguments: &[&str]| server.run(program("consul"), &variables, arguments);
    let _daemon =
        Daemon::start(agent, || consul(&["catalog", "services"]).stdout.contains("consul"));

    for gzip in [false, true] {
        let (sandbox, path) = (Sandbox::offline(), format!("team/gzip-{gzip}"));
        let backend =
            json!({"address": address, "path": path, "gzip": gzip, "access_token": TOKEN});
        let names = write_and_read(&sandbox, json!({"consul": backend}));
        let root = format!("consul://{address}/{path}");
        assert_eq!(names, [root.clone(), format!("{root}-env:large")]);
        let index = consul(&["kv", "get", &format!("{path}-env:large")]);
        assert!(index.ok().stdout.contains("\"chunks\""), "the state was not split");

        change_record(&sandbox, json!({"access_token": null, "address": null}));
        sandbox.cat_with(&variables, &["--meta", "app"]).ok();
        sandbox.cat_with(&variables[..1], &["--meta", "app"]).fails(&names[1], &["denied"]);

        let tls = json!({"address": format!("127.0.0.1:{https}"), "scheme": "https",
                         "cert_file": tls_file("certificate"), "key_file": tls_file("key")});
        change_record(&sandbox, tls);
        sandbox.cat_with(&variables, &["--meta", "app"]).ok();
    }
}

#[test]
#[ignore = "needs terraform"]
fn consul_is_sent_the_token_that_terraform_sends() {
    let (in_file, in_variable) =
        (("CONSUL_HTTP_TOKEN_FILE", "token"), ("CONSUL_HTTP_TOKEN", "CANARY-variable"));
    for (recorded, variables) in [
        (None, &[in_file][..]),
        (None, &[in_file, in_variable]),
        (Some("CANARY-record"), &[in_variable]),
        (Some("CANARY-record"), &[in_file]),
    ] {
        let (server, sandbox) = serve(|_| Reply::new(403, ""));
        let config = json!({"address": server.host(), "path": "net", "access_token": recorded});
        let configuration = json!({"terraform": {"backend": {"consul": config}}});
        sandbox.write("app/main.tf.json", configuration.to_string());
        sandbox.write("app/token", "CANARY-file\n");
        let variables = [variables, &[("CHECKPOINT_DISABLE", "1")]].concat();
        sandbox.run(program("terraform"), &variables, &["-chdir=app", "init"]);
        let (expected, count) = (server.last(), server.requests().len());
        sandbox.record("consul", config);
        sandbox.cat_with(&variables, &["--meta", "app"]);
        let sent = &server.requests()[count];
        assert_eq!(sent.header("x-consul-token"), expected.header("x-consul-token"));
    }
}
