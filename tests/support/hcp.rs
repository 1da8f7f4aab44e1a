//! A mock of HCP Terraform, which the live tests show that Terraform itself accepts.

// Each test program uses a part of this.
#![allow(dead_code)]

use serde_json::{Value, json};

use crate::loopback::{Reply, Request, Server};

/// It may read everything in the organization `acme`.
pub const TOKEN: &str = "CANARY-hcp";
/// It may read outputs, and no state.
pub const OUTPUTS_TOKEN: &str = "CANARY-outputs";
/// The value of the sensitive output `password`.
pub const PASSWORD: &str = "hunter2";

/// Each workspace's name, tag, project and number of versions.
const WORKSPACES: [(&str, &str, &str, u64); 5] = [
    ("net-prod", "net", "core", 3),
    ("app", "web", "shop", 1),
    ("subnet-old", "web", "core", 1),
    ("net-new", "net", "core", 0),
    ("net-dev", "net", "shop", 1),
];
const PAGE: usize = 2;

/// A version of a workspace's state, whose lineage is the workspace's name.
pub fn stored(workspace: &str, serial: u64) -> String {
    format!(
        r#"{{"version":4,"terraform_version":"1.5.7","serial":{serial},"lineage":"{workspace}","outputs":{{
"big":{{"value":12345678901234567890123,"type":"number"}},
"password":{{"value":"{PASSWORD}","type":"string","sensitive":true}},
"release":{{"value":"r{serial}","type":"string"}}}},"resources":[]}}"#
    )
}

pub struct Hcp {
    pub api: Server,
    /// Another host, which holds the states.
    pub archive: Server,
}

impl Hcp {
    pub fn start() -> Hcp {
        Hcp::behind(|_| None)
    }

    /// `first` may answer a request in the API's place.
    pub fn behind(first: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> Hcp {
        let archive = Server::start_tls(|request| {
            let (workspace, serial) = request.path[1..].split_once('/').unwrap();
            Reply::new(200, stored(workspace, serial.parse().unwrap()))
        });
        let url = archive.url.clone();
        let api = Server::start_tls(move |it| first(it).unwrap_or_else(|| answer(it, &url)));
        Hcp { api, archive }
    }

    pub fn url(&self, workspace: &str) -> String {
        format!("remote://{}/acme/{workspace}", self.api.host())
    }

    /// The variable that holds this host's token.
    pub fn variable(&self) -> String {
        format!("TF_TOKEN_{}", self.api.host().replace('.', "_"))
    }
}

fn answer(request: &Request, archive: &str) -> Reply {
    if request.path == "/.well-known/terraform.json" {
        let services = json!({"tfe.v2": "/api/v2/", "tfe.v2.1": "/api/v2/"});
        return Reply::new(200, services.to_string()).header("Content-Type", "application/json");
    }
    let token = request.header("authorization").trim_start_matches("Bearer ");
    let reply = match route(request, archive, token == TOKEN) {
        _ if request.method != "GET" => Reply::new(405, "CANARY"),
        _ if token != TOKEN && token != OUTPUTS_TOKEN => Reply::new(401, "CANARY"),
        Some(Value::Array(entries)) => Reply::new(200, with_digits(&page(request, &entries))),
        Some(entry) => Reply::new(200, with_digits(&json!({"data": entry}))),
        None => Reply::new(404, "CANARY"),
    };
    reply.header("Content-Type", "application/vnd.api+json").header("TFP-API-Version", "2.6")
}

/// A `Value` cannot hold a number this long.
fn with_digits(document: &Value) -> String {
    document.to_string().replace("\"BIG\"", "12345678901234567890123")
}

fn page(request: &Request, entries: &[Value]) -> Value {
    let number: usize = request.asked("page[number]").parse().unwrap_or(1);
    let pages = entries.len().div_ceil(PAGE).max(1);
    let next = (number < pages).then_some(number + 1);
    let pagination = json!({"current-page": number, "next-page": next, "total-pages": pages});
    json!({"data": entries.chunks(PAGE).nth(number - 1).unwrap_or(&[]), "meta": {"pagination": pagination}})
}

fn route(request: &Request, archive: &str, reads_state: bool) -> Option<Value> {
    let latest = |name: &str| WORKSPACES.iter().find(|it| it.0 == name).map(|it| it.3);
    let current = |id: &str| latest(id.strip_prefix("ws-")?).filter(|serial| *serial > 0);
    let version = |name: &str, serial: u64, status: &str| {
        json!({"id": format!("sv-{name}.{serial}"), "type": "state-versions",
            "attributes": {
                "serial": serial, "status": status, "size": stored(name, serial).len(),
                "created-at": format!("2026-01-0{serial}T10:00:00.123Z"),
                "hosted-state-download-url": format!("{archive}/{name}/{serial}?signature=CANARY"),
            },
            "relationships": {"workspace": {"data": {"id": format!("ws-{name}"), "type": "workspaces"}}}})
    };
    let steps: Vec<_> = request.path.strip_prefix("/api/v2/")?.split('/').collect();
    Some(match steps[..] {
        ["ping"] => Value::Null,
        ["organizations", "acme", "entitlement-set"] => {
            let attributes = json!({"operations": true, "state-storage": true});
            json!({"id": "org-acme", "type": "entitlement-sets", "attributes": attributes})
        }
        ["organizations", "acme", "projects"] => Value::from_iter(["core", "shop"].map(|name| {
            json!({"id": format!("prj-{name}"), "type": "projects", "attributes": {"name": name}})
        })),
        ["organizations", "acme", "workspaces"] => {
            let fits = |filter, value: &str| ["", value].contains(&request.asked(filter));
            let found = WORKSPACES.iter().filter(|(name, tag, project, _)| {
                name.contains(request.asked("search[name]"))
                    && (fits("search[tags]", tag) || fits("search[tags]", "team"))
                    && fits("filter[tagged][0][key]", "team")
                    && fits("filter[tagged][0][value]", tag)
                    && fits("filter[project][id]", &format!("prj-{project}"))
            });
            found.map(workspace).collect()
        }
        ["organizations", "acme", "workspaces", name] => {
            workspace(WORKSPACES.iter().find(|it| it.0 == name)?)
        }
        ["workspaces", id, "tag-bindings"] => {
            let tag = WORKSPACES.iter().find(|it| id.strip_prefix("ws-") == Some(it.0))?.1;
            Value::from_iter([("team", tag), (tag, "")].map(|(key, value)| {
                json!({"id": key, "type": "tag-bindings", "attributes": {"key": key, "value": value}})
            }))
        }
        ["workspaces", id, "current-state-version"] if reads_state => {
            version(&id[3..], current(id)?, "finalized")
        }
        ["state-versions"] if reads_state && request.asked("filter[organization][name]") == "acme" => {
            let name = request.asked("filter[workspace][name]");
            let stored = (1..=latest(name)?).rev().map(|serial| version(name, serial, "finalized"));
            [version(name, 9, "pending")].into_iter().chain(stored).collect()
        }
        ["state-versions", id] if reads_state => {
            let (name, serial) = id.strip_prefix("sv-")?.split_once('.')?;
            version(name, serial.parse().ok()?, "finalized")
        }
        ["workspaces", id, "current-state-version-outputs"] => json!([
            output("release", "string", format!("r{}", current(id)?).into()),
            output("password", "string", Value::Null),
            output("big", "number", "BIG".into()),
        ]),
        ["state-version-outputs", "wsout-password"] => output("password", "string", PASSWORD.into()),
        _ => return None,
    })
}

fn workspace((name, tag, _, versions): &(&str, &str, &str, u64)) -> Value {
    let state = json!({"id": format!("sv-{name}.{versions}"), "type": "state-versions"});
    json!({"id": format!("ws-{name}"), "type": "workspaces",
        "attributes": {"name": name, "execution-mode": "local", "terraform-version": "latest", "tag-names": [tag]},
        "relationships": {"current-state-version": {"data": (*versions > 0).then_some(state)}}})
}

fn output(name: &str, kind: &str, value: Value) -> Value {
    json!({"id": format!("wsout-{name}"), "type": "state-version-outputs", "attributes":
        {"name": name, "sensitive": name == "password", "type": kind, "detailed-type": kind, "value": value}})
}
