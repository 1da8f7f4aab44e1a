//! Signs in to Google Cloud Storage as the `gcs` backend does.

use std::sync::Arc;

use object_store::gcp::GoogleCloudStorageBuilder;
use serde_json::Value;

use super::client::{Client, form};
use super::cloud::{Cloud, Vendor};
use super::settings;
use super::tls::Tls;
use super::transport::{self, not_signed_in, remote};
use crate::error::Result;
use crate::input::backend::{Backend, unread};

const DENIED: &str =
    "check that the credentials are current and have the role Storage Object Viewer here";

const SIGN_IN: &str = "run `gcloud auth application-default login`, or set \
                       GOOGLE_OAUTH_ACCESS_TOKEN, or GOOGLE_CREDENTIALS to a service account's key";

pub fn unfollowed(backend: &Backend) -> Vec<&'static str> {
    settings::in_use(
        backend,
        &[
            "impersonate_service_account",
            "impersonate_service_account_delegates",
            "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
            "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
            "universe_domain",
        ],
    )
}

pub fn open(bucket: &str, backend: &Backend) -> Result<Cloud> {
    if backend.get(&["encryption_key"]).is_some() {
        return Err(unread("a `gcs` backend with an `encryption_key`"));
    }
    let client = Client::new(&Tls::default(), DENIED)?;
    let endpoint = backend.get(&[
        "storage_custom_endpoint",
        "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT",
        "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
    ]);
    // The setting names the JSON API, `/storage/v1/`. The XML API is at the root.
    let endpoint = settings::endpoint(endpoint.as_deref().unwrap_or("storage.googleapis.com"))?;
    let root = endpoint.origin().ascii_serialization();
    let builder = GoogleCloudStorageBuilder::new()
        .with_bucket_name(bucket)
        .with_base_url(&root)
        .with_http_connector(client.connector.clone())
        .with_client_options(transport::options())
        .with_retry(transport::retries());

    let failed = |failure| not_signed_in(&failure, "Google", SIGN_IN);
    let store = with_credentials(builder, &client, backend)?.build().map_err(failed)?;
    let credentials = store.credentials().clone();
    let provider = credentials.clone();
    let request = async move { provider.get_credential().await };
    let credential = client.network.wait("the search for Google credentials", request)?;
    settings::token(&credential.map_err(failed)?.bearer)?;
    Ok(Cloud {
        client,
        store: Arc::new(store),
        address: settings::endpoint(&format!("{root}/{bucket}"))?,
        vendor: Vendor::Google { credentials, bucket: bucket.into() },
    })
}

fn with_credentials(
    builder: GoogleCloudStorageBuilder,
    client: &Client,
    backend: &Backend,
) -> Result<GoogleCloudStorageBuilder> {
    let token = backend.get(&["access_token", "GOOGLE_OAUTH_ACCESS_TOKEN"]);
    let key = backend.get(&["credentials", "GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"]);
    Ok(match (token, key, backend.get(&["GOOGLE_APPLICATION_CREDENTIALS"])) {
        (Some(token), ..) => builder.with_bearer_token(token),
        (_, Some(key), _) if key.trim_start().starts_with('{') => {
            match serde_json::from_str::<Value>(&key) {
                Ok(user) if user["type"] == "authorized_user" => {
                    builder.with_bearer_token(user_token(client, &user)?)
                }
                _ => builder.with_service_account_key(key),
            }
        }
        (_, Some(path), _) => {
            builder.with_application_credentials(backend.path(&path).to_string_lossy())
        }
        (.., Some(path)) => builder.with_application_credentials(path),
        _ => builder,
    })
}

/// Trades a user's refresh token for an access token. object_store does so only for a file.
fn user_token(client: &Client, user: &Value) -> Result<String> {
    let url = user["token_uri"].as_str().unwrap_or("https://oauth2.googleapis.com/token");
    let mut fields = vec![("grant_type", "refresh_token")];
    for name in ["client_id", "client_secret", "refresh_token"] {
        fields.push((name, user[name].as_str().unwrap_or_default()));
    }
    let answer = client.send(&form(&settings::endpoint(url)?, &fields)?).ok();
    let granted = answer.and_then(|answer| answer.json::<Value>("Google").ok()).unwrap_or_default();
    let token = granted["access_token"].as_str().map(String::from);
    token.ok_or_else(|| remote(format!("cannot get Google credentials; {SIGN_IN}")))
}
