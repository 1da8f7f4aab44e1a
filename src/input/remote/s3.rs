//! Signs in to S3 as the `s3` backend does, and finds a bucket's region and address.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use aws_config::meta::region::ProvideRegion;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use http::{HeaderMap, Method};
use object_store::CredentialProvider;
use object_store::aws::{AmazonS3, AmazonS3Builder, AwsCredential};
use tokio::sync::Mutex;
use url::Url;

use super::network::Network;
use super::settings;
use super::transport::{self, Connector, Refusal, remote};
use crate::error::{Error, Result, usage};
use crate::input::backend::Backend;

pub const DENIED: &str = "check that `aws sts get-caller-identity` shows an identity with \
                          s3:GetObject and s3:ListBucket here, and that the object exists";

pub fn open(network: Network, bucket: &str, backend: &Backend) -> Result<AmazonS3> {
    let (config, credentials) =
        network.wait("the search for AWS credentials", sign_in(backend.clone()))??;
    let endpoint = backend
        .get(&["endpoints.s3", "endpoint", "AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT"])
        .or_else(|| config.endpoint_url().map(String::from));
    let endpoint = endpoint.as_deref().map(settings::endpoint).transpose()?;
    // Terraform puts the bucket in the host unless told not to. For a URL nothing could tell us.
    let path_style = backend.config.is_null()
        || backend.get(&["use_path_style", "force_path_style"]).is_some_and(|flag| flag == "true");
    let address = |region: &str| address(endpoint.as_ref(), region, bucket, path_style);

    let mut region = config.region().map(Region::to_string).unwrap_or_default();
    if backend.get(&["region"]).is_none() {
        region = bucket_region(network, &address(&region)?)?.unwrap_or(region);
    }
    let mut builder = AmazonS3Builder::new()
        .with_bucket_name(bucket)
        // With this style, object_store takes the endpoint for the bucket's whole address.
        .with_virtual_hosted_style_request(true)
        .with_endpoint(address(&region)?)
        .with_region(region)
        .with_credentials(Arc::new(credentials))
        .with_http_connector(Connector)
        .with_client_options(transport::options())
        .with_retry(transport::retries());
    if let Some(key) = backend.get(&["sse_customer_key", "AWS_SSE_CUSTOMER_KEY"]) {
        builder = builder.with_ssec_encryption(key);
    }
    builder.build().map_err(|_| {
        usage("no S3 client could be set up; check any sse_customer_key, and the CA certificates")
    })
}

/// The URL that the bucket's keys go below.
fn address(endpoint: Option<&Url>, region: &str, bucket: &str, path_style: bool) -> Result<String> {
    let address = match endpoint {
        None if region.starts_with("cn-") => format!("s3.{region}.amazonaws.com.cn/{bucket}"),
        None => format!("s3.{region}.amazonaws.com/{bucket}"),
        Some(url) if path_style || url.domain().is_none() || bucket.contains('.') => {
            format!("{}/{bucket}", url.as_str().trim_end_matches('/'))
        }
        Some(url) => url.as_str().replacen("://", &format!("://{bucket}."), 1),
    };
    Ok(settings::endpoint(&address)?.as_str().trim_end_matches('/').into())
}

/// S3 names a bucket's region to anyone who asks, even as it refuses them.
fn bucket_region(network: Network, address: &str) -> Result<Option<String>> {
    let request = transport::send(Method::HEAD, address, HeaderMap::new())?;
    let answer = network.wait("the request for the bucket's region", request)?;
    let headers = match &answer {
        Ok(response) => Some(response.headers()),
        Err(failure) => Refusal::behind(failure).map(|refusal| &refusal.headers),
    };
    let region = headers.and_then(|headers| headers.get("x-amz-bucket-region")?.to_str().ok());
    Ok(region.and_then(|region| settings::name("region", region.into()).ok()))
}

async fn sign_in(backend: Backend) -> Result<(SdkConfig, Renewing)> {
    let config = load_config(&backend).await?;
    let provider = match backend.get(&["assume_role.role_arn", "role_arn"]) {
        Some(role) => Some(assume_role(role, &backend, &config).await?),
        None => config.credentials_provider(),
    };
    let provider = provider.ok_or_else(no_credentials)?;
    let current = Mutex::new(provide(&provider).await?);
    Ok((config, Renewing { provider, current }))
}

async fn load_config(backend: &Backend) -> Result<SdkConfig> {
    let files = profile_files(backend);
    let profile = backend.get(&["profile", "AWS_PROFILE"]).unwrap_or_else(|| "default".into());
    // The SDK's own search for a region ends at the instance metadata, a slow miss outside EC2.
    let region = match backend.get(&["region", "AWS_REGION", "AWS_DEFAULT_REGION"]) {
        Some(region) => region,
        None => {
            let profiles = ProfileFileRegionProvider::builder().profile_files(files.clone());
            let region = profiles.profile_name(&profile).build().region().await;
            region.map_or_else(|| "us-east-1".into(), |region| region.to_string())
        }
    };
    let region = Region::new(settings::name("region", region)?);
    let mut loader = aws_config::defaults(BehaviorVersion::latest())
        .region(region.clone())
        .profile_files(files.clone());
    if backend.get(&["profile"]).is_some() {
        // The backend's profile comes before keys in the environment, as it does in Terraform.
        let context = ProviderConfig::without_region()
            .with_region(Some(region))
            .with_behavior_version(Some(BehaviorVersion::latest()));
        let profiles = ProfileFileCredentialsProvider::builder().configure(&context);
        let provider = profiles.profile_files(files).profile_name(&profile).build();
        loader = loader.profile_name(profile).credentials_provider(provider);
    }
    if let Some((id, secret)) = backend.get(&["access_key"]).zip(backend.get(&["secret_key"])) {
        let keys = Credentials::new(id, secret, backend.get(&["token"]), None, "backend");
        loader = loader.credentials_provider(keys);
    }
    Ok(loader.load().await)
}

fn profile_files(backend: &Backend) -> EnvConfigFiles {
    let paths = |list: &str, single: &[&str]| -> Vec<_> {
        let listed = backend.config[list].as_array().into_iter().flatten();
        let listed = listed.filter_map(|path| path.as_str().map(String::from));
        listed.chain(backend.get(single)).map(|path| backend.path(&path)).collect()
    };
    let configs = paths("shared_config_files", &[]);
    let credentials = paths("shared_credentials_files", &["shared_credentials_file"]);
    let mut files = EnvConfigFiles::builder()
        .include_default_config_file(configs.is_empty())
        .include_default_credentials_file(credentials.is_empty());
    for path in configs {
        files = files.with_file(EnvConfigFileKind::Config, path);
    }
    for path in credentials {
        files = files.with_file(EnvConfigFileKind::Credentials, path);
    }
    files.build()
}

async fn assume_role(
    role: String,
    backend: &Backend,
    config: &SdkConfig,
) -> Result<SharedCredentialsProvider> {
    let mut config = config.clone();
    let names = ["endpoints.sts", "sts_endpoint", "AWS_ENDPOINT_URL_STS", "AWS_STS_ENDPOINT"];
    if let Some(endpoint) = backend.get(&names) {
        // Only an endpoint given to a loader comes before AWS_ENDPOINT_URL.
        let loader = aws_config::defaults(BehaviorVersion::latest())
            .endpoint_url(settings::endpoint(&endpoint)?)
            .region(config.region().cloned())
            .credentials_provider(config.credentials_provider().ok_or_else(no_credentials)?);
        config = loader.load().await;
    }
    let session = backend.get(&["assume_role.session_name", "session_name"]);
    let mut builder = AssumeRoleProvider::builder(role)
        .configure(&config)
        .session_name(session.unwrap_or_else(|| "tfpipe".into()));
    if let Some(id) = backend.get(&["assume_role.external_id", "external_id"]) {
        builder = builder.external_id(id);
    }
    Ok(SharedCredentialsProvider::new(builder.build().await))
}

/// The SDK's messages can hold a response or a program's output, so only their kind is used.
async fn provide(provider: &SharedCredentialsProvider) -> Result<Credentials> {
    let credentials = provider.provide_credentials().await.map_err(|error| match error {
        CredentialsError::CredentialsNotLoaded(_) => no_credentials(),
        CredentialsError::InvalidConfiguration(_) => {
            remote("the AWS profile is missing or incomplete; see `aws configure list-profiles`")
        }
        _ => remote(
            "cannot get AWS credentials: a role was refused, a session has expired or a \
             credential process failed; try `aws sso login` or `aws sts get-caller-identity`",
        ),
    })?;
    settings::token(credentials.access_key_id())?;
    settings::token(credentials.session_token().unwrap_or_default())?;
    Ok(credentials)
}

fn no_credentials() -> Error {
    remote(
        "no AWS credentials were found; name a profile that exists, in the backend or in \
         AWS_PROFILE, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
    )
}

/// Hands the SDK's credentials to object_store, and renews them shortly before they expire.
#[derive(Debug)]
struct Renewing {
    provider: SharedCredentialsProvider,
    current: Mutex<Credentials>,
}

#[async_trait]
impl CredentialProvider for Renewing {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut current = self.current.lock().await;
        let soon = SystemTime::now() + Duration::from_secs(60);
        if current.expiry().is_some_and(|expiry| expiry < soon) {
            *current = provide(&self.provider).await.map_err(|error| {
                object_store::Error::Generic { store: "S3", source: Box::new(error) }
            })?;
        }
        Ok(Arc::new(AwsCredential {
            key_id: current.access_key_id().into(),
            secret_key: current.secret_access_key().into(),
            token: current.session_token().map(String::from),
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_goes_in_the_host_only_where_it_can() {
        for (endpoint, region, bucket, path_style, expected) in [
            (None, "eu-west-2", "b", false, "https://s3.eu-west-2.amazonaws.com/b"),
            (None, "cn-north-1", "b", true, "https://s3.cn-north-1.amazonaws.com.cn/b"),
            (Some("store.example"), "auto", "b", false, "https://b.store.example"),
            (Some("store.example/s3/"), "auto", "b", true, "https://store.example/s3/b"),
            (Some("store.example"), "auto", "a.b", false, "https://store.example/a.b"),
            (Some("http://127.0.0.1:9000"), "auto", "b", false, "http://127.0.0.1:9000/b"),
        ] {
            let endpoint = endpoint.map(|text| settings::endpoint(text).unwrap());
            assert_eq!(address(endpoint.as_ref(), region, bucket, path_style).unwrap(), expected);
        }
    }
}
