//! Signs in to Google Cloud Storage as the `gcs` backend does.

use object_store::gcp::{GoogleCloudStorage, GoogleCloudStorageBuilder};

use super::network::Network;
use super::settings;
use super::transport::{self, Connector, not_signed_in};
use crate::error::Result;
use crate::input::backend::{Backend, unread};

pub const DENIED: &str =
    "check that the credentials are current and have the role Storage Object Viewer here";

const SIGN_IN: &str = "run `gcloud auth application-default login`, or set \
                       GOOGLE_OAUTH_ACCESS_TOKEN, or GOOGLE_CREDENTIALS to a service account's key";

pub fn open(network: Network, bucket: &str, backend: &Backend) -> Result<GoogleCloudStorage> {
    if backend.get(&["encryption_key"]).is_some() {
        return Err(unread("a `gcs` backend with an `encryption_key`"));
    }
    let mut builder = GoogleCloudStorageBuilder::new()
        .with_bucket_name(bucket)
        .with_http_connector(Connector)
        .with_client_options(transport::options())
        .with_retry(transport::retries());
    if let Some(endpoint) = backend.get(&[
        "storage_custom_endpoint",
        "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT",
        "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
    ]) {
        // The setting names the JSON API, `/storage/v1/`. The XML API is at the root.
        let origin = settings::endpoint(&endpoint)?.origin();
        builder = builder.with_base_url(&origin.ascii_serialization());
    }
    let token = backend.get(&["access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"]);
    let key = backend.get(&["credentials", "GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"]);
    builder = match (token, key, backend.get(&["GOOGLE_APPLICATION_CREDENTIALS"])) {
        (Some(token), ..) => builder.with_bearer_token(token),
        (_, Some(key), _) if key.trim_start().starts_with('{') => {
            builder.with_service_account_key(key)
        }
        (_, Some(path), _) => {
            builder.with_application_credentials(backend.path(&path).to_string_lossy())
        }
        (.., Some(path)) => builder.with_application_credentials(path),
        _ => builder,
    };
    let failed = |failure| not_signed_in(&failure, "Google", SIGN_IN);
    let store = builder.build().map_err(failed)?;
    let provider = store.credentials().clone();
    let request = async move { provider.get_credential().await };
    let credential = network.wait("the search for Google credentials", request)?.map_err(failed)?;
    settings::token(&credential.bearer)?;
    Ok(store)
}
