//! Whom S3 is read as: the first source of keys in Terraform's order, and then each role.
//!
//! The Rust SDK's own chain has another order, in which a profile comes before a web identity.

use std::path::PathBuf;

use aws_config::ecs::EcsCredentialsProvider;
use aws_config::imds::{self, credentials::ImdsCredentialsProvider};
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::{BehaviorVersion, Region};
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use serde_json::Value;

use super::profiles::{LONGEST_CHAIN, Profiles, bad_profile};
use super::sts::{Role, Sts};
use crate::error::{Error, Result, usage};
use crate::input::backend::Backend;
use crate::input::remote::settings::{self, required};
use crate::input::remote::transport::remote;

#[derive(Clone)]
pub struct Identity {
    pub sts: Sts,
    source: Source,
    /// The roles that are assumed one after the other.
    roles: Vec<Role>,
}

#[derive(Clone)]
enum Source {
    Keys(Credentials),
    WebToken(Role, String),
    /// The file is read at each renewal, as its token is replaced before it expires.
    WebTokenFile(Role, PathBuf),
    /// The first of the SDK's providers that has keys.
    Providers(Vec<SharedCredentialsProvider>),
}

impl Identity {
    pub fn of(profiles: &Profiles<'_>, sts: Sts) -> Result<Identity> {
        let backend = profiles.backend;
        let mut roles = Vec::new();
        let web_identity = &backend.config["assume_role_with_web_identity"];
        let source = if web_identity.is_object() {
            web_source(backend, web_identity)?
        } else if let Some(keys) = keys(backend, &["access_key"], &["secret_key"], "token") {
            Source::Keys(keys)
        } else if backend.get(&["profile"]).is_some() {
            profile_source(profiles, &mut roles)?
        } else if let Some(keys) = environment_keys(backend) {
            Source::Keys(keys)
        } else if backend.get(&["AWS_WEB_IDENTITY_TOKEN_FILE"]).is_some() {
            web_source(backend, &Value::Null)?
        } else {
            profile_source(profiles, &mut roles)?
        };
        roles.extend(backend_role(backend));
        Ok(Identity { sts, source, roles })
    }

    /// New keys. This blocks.
    pub fn keys(&self) -> Result<Credentials> {
        let first = match &self.source {
            Source::Keys(keys) => keys.clone(),
            Source::WebToken(role, token) => self.sts.assume_with_token(role, token)?,
            Source::WebTokenFile(role, path) => {
                let token = settings::read("web_identity_token_file", path)?;
                self.sts.assume_with_token(role, &token)?
            }
            Source::Providers(providers) => {
                let search = first_keys(providers.clone());
                self.sts.client.network.wait("the search for AWS credentials", search)??
            }
        };
        self.roles.iter().try_fold(first, |keys, role| self.sts.assume(role, &keys))
    }
}

fn keys(backend: &Backend, id: &[&str], secret: &[&str], token: &str) -> Option<Credentials> {
    let (id, secret) = backend.get(id).zip(backend.get(secret))?;
    Some(Credentials::new(id, secret, backend.get(&[token]), None, "settings"))
}

fn environment_keys(backend: &Backend) -> Option<Credentials> {
    let id = ["AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"];
    keys(backend, &id, &["AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"], "AWS_SESSION_TOKEN")
}

/// The role of `assume_role`, or of the older settings at the top level.
fn backend_role(backend: &Backend) -> Option<Role> {
    let config = &backend.config;
    match backend.get(&["assume_role.role_arn"]) {
        Some(arn) => Some(Role::new(&arn, |name| config["assume_role"][name].clone())),
        None => Some(Role::new(&backend.get(&["role_arn"])?, |name| {
            config.get(name).unwrap_or(&config[format!("assume_role_{name}")]).clone()
        })),
    }
}

/// The web identity of an `assume_role_with_web_identity` block, whose gaps the environment fills.
fn web_source(backend: &Backend, block: &Value) -> Result<Source> {
    let setting = |name: &str| format!("assume_role_with_web_identity.{name}");
    let arn = required(backend, &[&setting("role_arn"), "AWS_ROLE_ARN"])?;
    let role = Role::new(&arn, |name| match name {
        "session_name" => backend.get(&[&setting(name), "AWS_ROLE_SESSION_NAME"]).into(),
        name => block[name].clone(),
    });
    let token = backend.get(&[&setting("web_identity_token"), "AWS_WEB_IDENTITY_TOKEN"]);
    if let Some(token) = token.filter(|_| block.is_object()) {
        return Ok(Source::WebToken(role, token));
    }
    let file = [&setting("web_identity_token_file"), "AWS_WEB_IDENTITY_TOKEN_FILE"];
    Ok(Source::WebTokenFile(role, backend.path(&required(backend, &file)?)))
}

/// Follows the chosen profile to its source of keys, and adds the roles on the way to `roles`.
fn profile_source(profiles: &Profiles<'_>, roles: &mut Vec<Role>) -> Result<Source> {
    let backend = profiles.backend;
    let sdk = Sdk::new(profiles)?;
    let mut name = profiles.chosen.as_deref().unwrap_or("default");
    for depth in 0..LONGEST_CHAIN {
        let Some(profile) = profiles.profile(name)? else {
            // To go on without a profile that was named would be to read as somebody else.
            let is_unnamed = depth == 0 && name == "default";
            return if is_unnamed { sdk.providers(None) } else { Err(bad_profile()) };
        };
        let keys = profile.get("aws_access_key_id").zip(profile.get("aws_secret_access_key"));
        let keys = keys.map(|(id, secret)| {
            let token = profile.get("aws_session_token").map(String::from);
            Source::Keys(Credentials::new(id, secret, token, None, "profile"))
        });
        // The keys of a source profile are used as they are, even if it has a role too.
        let Some(arn) = profile.get("role_arn").filter(|_| depth == 0 || keys.is_none()) else {
            return keys.map_or_else(|| sdk.providers(Some(name)), Ok);
        };
        let role = Role::new(arn, |setting| match setting {
            "session_name" => profile.get("role_session_name").into(),
            "external_id" => profile.get(setting).into(),
            _ => Value::Null,
        });
        let source = match (profile.get("source_profile"), keys, profile.get("credential_source")) {
            (Some(next), ..) if next != name => {
                roles.insert(0, role);
                name = next;
                continue;
            }
            (_, Some(keys), _) => keys,
            (.., Some("Environment")) => {
                Source::Keys(environment_keys(backend).ok_or_else(no_credentials)?)
            }
            (.., Some("EcsContainer")) => Source::Providers(vec![sdk.container()]),
            (.., Some("Ec2InstanceMetadata")) => {
                Source::Providers(sdk.instance()?.into_iter().collect())
            }
            _ => {
                return match profile.get("web_identity_token_file") {
                    Some(path) => Ok(Source::WebTokenFile(role, backend.path(path))),
                    None => sdk.providers(Some(name)),
                };
            }
        };
        roles.insert(0, role);
        return Ok(source);
    }
    Err(bad_profile())
}

/// Makes the SDK's providers, which know SSO, credential processes, ECS and EC2.
struct Sdk<'a> {
    profiles: &'a Profiles<'a>,
    context: ProviderConfig,
}

impl<'a> Sdk<'a> {
    fn new(profiles: &'a Profiles<'a>) -> Result<Sdk<'a>> {
        let context = ProviderConfig::without_region()
            .with_region(Some(Region::new(profiles.region()?)))
            .with_behavior_version(Some(BehaviorVersion::latest()));
        Ok(Sdk { profiles, context })
    }

    /// A profile, if there is one, and then the container's or the instance's role.
    fn providers(&self, profile: Option<&str>) -> Result<Source> {
        let profile = profile.map(|name| {
            let builder = ProfileFileCredentialsProvider::builder().configure(&self.context);
            let builder = builder.profile_files(self.profiles.files.clone()).profile_name(name);
            SharedCredentialsProvider::new(builder.build())
        });
        let providers = [profile, Some(self.container()), self.instance()?];
        Ok(Source::Providers(providers.into_iter().flatten().collect()))
    }

    fn container(&self) -> SharedCredentialsProvider {
        let builder = EcsCredentialsProvider::builder().configure(&self.context);
        SharedCredentialsProvider::new(builder.build())
    }

    fn instance(&self) -> Result<Option<SharedCredentialsProvider>> {
        let backend = self.profiles.backend;
        if backend.flag(&["skip_metadata_api_check"]) == Some(true) {
            return Ok(None);
        }
        let mut builder = ImdsCredentialsProvider::builder().configure(&self.context);
        let names = ["ec2_metadata_service_endpoint", "AWS_EC2_METADATA_SERVICE_ENDPOINT"];
        if let Some(endpoint) = self.profiles.get(&names, names[0]) {
            let client = imds::Client::builder().configure(&self.context).endpoint(endpoint);
            let client =
                client.map_err(|_| usage("the EC2 metadata endpoint is not a valid URL"))?;
            builder = builder.imds_client(client.build());
        }
        Ok(Some(SharedCredentialsProvider::new(builder.build())))
    }
}

/// The SDK's messages can hold a response or a program's output, so only their kind is used.
async fn first_keys(providers: Vec<SharedCredentialsProvider>) -> Result<Credentials> {
    for provider in providers {
        match provider.provide_credentials().await {
            Ok(keys) => return Ok(keys),
            Err(CredentialsError::CredentialsNotLoaded(_)) => {}
            Err(CredentialsError::InvalidConfiguration(_)) => return Err(bad_profile()),
            Err(_) => {
                return Err(remote(
                    "cannot get AWS credentials: a role was refused, a session has expired or a \
                     credential process failed; try `aws sso login` or `aws sts get-caller-identity`",
                ));
            }
        }
    }
    Err(no_credentials())
}

fn no_credentials() -> Error {
    remote(
        "no AWS credentials were found; name a profile that exists, in the backend or in \
         AWS_PROFILE, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    )
}
