//! Terraform and OpenTofu write to PostgreSQL.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::Command;

use serde_json::json;

use super::written::{change_record, write_and_read};
use crate::loopback::{Sandbox, pem, tls_file};
use crate::programs::{Daemon, free_port, program};

const NOBODY: u32 = 65534;

/// Each way to sign in has a user of its own. `tester` is the name in the test certificate.
const LOGINS: &str = "\
local all all trust
hostssl all tester 127.0.0.1/32 cert
host all hashed 127.0.0.1/32 md5
host all plain 127.0.0.1/32 password
host all all 127.0.0.1/32 scram-sha-256
";

struct Postgres {
    _daemon: Daemon,
    home: Sandbox,
    port: u16,
}

impl Postgres {
    fn start() -> Postgres {
        let (home, port) = (Sandbox::offline(), free_port());
        for name in ["authority", "certificate", "key"] {
            home.write(name, pem(name));
        }
        home.write("logins", LOGINS);
        fs::set_permissions(home.path("key"), Permissions::from_mode(0o600)).unwrap();
        // PostgreSQL refuses to run as root.
        let is_root = rustix::process::geteuid().is_root();
        for path in ["", "key"].iter().filter(|_| is_root) {
            chown(home.path(path), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let command = |name| -> Command {
            let mut command = home.command(program(name));
            if is_root {
                command.uid(NOBODY).gid(NOBODY);
            }
            command
        };
        let made =
            command("initdb").args(["data", "-U", "admin", "-E", "UTF8", "--no-sync"]).output();
        assert!(made.as_ref().unwrap().status.success(), "{made:?}");
        let mut server = command("postgres");
        server.args(["-D", "data", "-h", "127.0.0.1", "-p", &port.to_string(), "-l", "-F", "-k"]);
        server.arg(home.path(""));
        for (setting, file) in [
            ("hba_file", "logins"),
            ("ssl_ca_file", "authority"),
            ("ssl_cert_file", "certificate"),
            ("ssl_key_file", "key"),
        ] {
            server.arg(format!("--{setting}={}", home.path(file).display()));
        }
        let _daemon =
            Daemon::start(server, || sql(&home, port, "ALTER USER admin PASSWORD 'CANARY/'"));
        Postgres { _daemon, home, port }
    }

    fn url(&self, login: &str, query: &str) -> String {
        format!("postgres://{login}@127.0.0.1:{}/postgres?{query}", self.port)
    }
}

fn sql(home: &Sandbox, port: u16, statements: &str) -> bool {
    let mut psql = home.command(program("psql"));
    psql.args(["-U", "admin", "-d", "postgres", "-p", &port.to_string(), "-c", statements, "-h"]);
    psql.arg(home.path("")).output().unwrap().status.success()
}

#[test]
#[ignore = "needs terraform and postgres"]
fn terraform_writes_to_postgresql_and_each_login_reads_it() {
    let (server, sandbox) = (Postgres::start(), Sandbox::offline());
    let backend = json!({"conn_str": server.url("admin:CANARY%2F", ""), "schema_name": "Net"});
    let names = write_and_read(&sandbox, json!({"pg": backend}));
    let root = format!("pg://127.0.0.1:{}/postgres/Net.states", server.port);
    assert_eq!(names, [format!("{root}/default"), format!("{root}/large")]);

    // These users can neither write nor create anything.
    let users = "CREATE USER tester; CREATE USER plain PASSWORD 'CANARY'; \
         CREATE USER outsider PASSWORD 'CANARY'; SET password_encryption = md5; \
         CREATE USER hashed PASSWORD 'CANARY'; \
         GRANT USAGE ON SCHEMA \"Net\" TO tester, plain, hashed; \
         GRANT SELECT ON \"Net\".states TO tester, plain, hashed";
    assert!(sql(&server.home, server.port, users));
    sandbox.write(".pgpass", "other:*:*:*:wrong\n127.0.0.1:*:postgres:hashed:CANARY\n");
    let cat = |conn_str: &str, variables: &[(&str, &str)]| {
        change_record(&sandbox, json!({"conn_str": conn_str}));
        sandbox.cat_with(variables, &["--meta", "--workspace", "default", "app"])
    };
    let [authority, certificate, key] = ["authority", "certificate", "key"].map(tls_file);
    let pairs = |rest: &str| format!("port={} dbname=postgres {rest}", server.port);
    for conn_str in [
        server.url("hashed", "sslmode=disable"),
        server.url("plain:CANARY", "sslmode=verify-full"),
        server
            .url("tester", &format!("sslcert={certificate}&sslkey={key}&sslrootcert={authority}")),
        pairs(&format!("user=plain host={}", server.home.path("").display())),
        pairs("user=plain password=CANARY host=localhost sslmode=verify-ca"),
    ] {
        assert_eq!(cat(&conn_str, &[]).ok().column("outputs"), ["1"]);
    }
    cat("", &[("PG_CONN_STR", &server.url("plain", "")), ("PGPASSWORD", "CANARY")]).ok();

    let untrusted = format!("sslrootcert={certificate}");
    for (conn_str, file, word) in [
        (server.url("admin:CANARY-wrong", ""), "app", "access denied"),
        (server.url("plain", ""), "app", "PGPASSWORD"),
        (server.url("outsider:CANARY", ""), &names[0], "grant USAGE"),
        (server.url("plain:CANARY", &untrusted), "app", "certificate"),
        (
            pairs("user=plain password=CANARY host=localhost sslmode=verify-full"),
            "app",
            "certificate",
        ),
    ] {
        cat(&conn_str, &[]).fails(file, &[word]);
    }
    change_record(&sandbox, json!({"schema_name": "x\"; --"}));
    assert!(cat(&server.url("admin:CANARY%2F", ""), &[]).stderr.contains("no such schema"));
}

#[test]
#[ignore = "needs tofu and postgres"]
fn opentofu_writes_to_a_table_of_its_own() {
    let (server, sandbox) = (Postgres::start(), Sandbox::offline());
    let backend = json!({"conn_str": server.url("admin:CANARY%2F", ""), "table_name": "net"});
    let configuration =
        json!({"terraform": {"backend": {"pg": backend}}, "output": {"a": {"value": 1}}});
    sandbox.write("app/main.tf.json", configuration.to_string());
    let tofu = |command: &[&str]| {
        let arguments = [&["-chdir=app"], command].concat();
        sandbox.run(program("tofu"), &[], &arguments).ok().stdout.clone()
    };
    tofu(&["init"]);
    tofu(&["apply", "-auto-approve"]);
    assert_eq!(sandbox.cat(&["--raw", "app"]).ok().stdout.trim(), tofu(&["state", "pull"]).trim());
}
