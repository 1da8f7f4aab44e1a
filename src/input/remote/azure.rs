//! Signs in to Azure Blob Storage as the `azurerm` backend does.

use std::sync::Arc;

use object_store::azure::{AzureConfigKey, AzureCredential, MicrosoftAzureBuilder};

use super::client::Client;
use super::cloud::{Cloud, Vendor};
use super::settings::{self, required};
use super::tls::Tls;
use super::transport::{self, not_signed_in, remote};
use crate::error::Result;
use crate::input::backend::{Backend, unread};

const DENIED: &str = "check the key or SAS token, or that the identity has the role Storage \
                          Blob Data Reader (the account's key is not looked up)";

const SIGN_IN: &str = "run `az login`, or set ARM_ACCESS_KEY, ARM_SAS_TOKEN, or ARM_CLIENT_ID, \
                       ARM_CLIENT_SECRET and ARM_TENANT_ID, to valid values";

const TOKEN_FILE: [&str; 3] =
    ["oidc_token_file_path", "ARM_OIDC_TOKEN_FILE_PATH", "AZURE_FEDERATED_TOKEN_FILE"];

pub fn unfollowed(backend: &Backend) -> Vec<&'static str> {
    let mut names = vec!["endpoint", "metadata_host", "ARM_METADATA_HOSTNAME"];
    names.extend(["lookup_blob_endpoint", "ARM_USE_DNS_ZONE_ENDPOINT"]);
    // With a key or a SAS token Terraform does not sign in, so its sign-in settings change nothing.
    if backend.get(&["access_key", "sas_token", "ARM_ACCESS_KEY", "ARM_SAS_TOKEN"]).is_none() {
        names.extend(["client_certificate", "client_certificate_path"]);
        names.extend(["ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH"]);
        if backend.get(&TOKEN_FILE).is_none() {
            names.extend(["use_oidc", "ARM_USE_OIDC", "oidc_token", "oidc_request_url"]);
            names.extend(["ado_pipeline_service_connection_id", "use_aks_workload_identity"]);
        }
    }
    settings::in_use(backend, &names)
}

pub fn open(container: &str, backend: &Backend) -> Result<Cloud> {
    let client = Client::new(&Tls::default(), DENIED)?;
    let account = required(
        backend,
        &["storage_account_name", "AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"],
    );
    let account = settings::name("storage account", account?)?;
    let environment = backend.get(&["environment", "ARM_ENVIRONMENT"]);
    let (storage, authority) = match environment.map(|name| name.to_lowercase()).as_deref() {
        None | Some("public" | "global") => ("windows.net", "login.microsoftonline.com"),
        Some("usgovernment" | "usgovernmentl4") => {
            ("usgovcloudapi.net", "login.microsoftonline.us")
        }
        Some("china") => ("chinacloudapi.cn", "login.chinacloudapi.cn"),
        _ => return Err(unread("an Azure environment other than public, usgovernment or china")),
    };
    let endpoint = |name, default| -> Result<String> {
        let url = settings::endpoint(&backend.get(&[name]).unwrap_or(default))?;
        Ok(url.as_str().trim_end_matches('/').into())
    };
    let blobs = endpoint("AZURE_STORAGE_ENDPOINT", format!("{account}.blob.core.{storage}"))?;
    let address = settings::endpoint(&format!("{blobs}/{container}"))?;
    let builder = MicrosoftAzureBuilder::new()
        .with_endpoint(blobs)
        .with_authority_host(endpoint("AZURE_AUTHORITY_HOST", authority.into())?)
        .with_account(&account)
        .with_container_name(container)
        .with_http_connector(client.connector.clone())
        .with_client_options(transport::options())
        .with_retry(transport::retries());

    let failed = |failure| not_signed_in(&failure, "Azure", SIGN_IN);
    let store = with_credentials(builder, backend)?.build().map_err(failed)?;
    let credentials = store.credentials().clone();
    let provider = credentials.clone();
    let request = async move { provider.get_credential().await };
    let credential = client.network.wait("the search for Azure credentials", request)?;
    if let AzureCredential::BearerToken(token) = &*credential.map_err(failed)? {
        settings::token(token)?;
    }
    let vendor = Vendor::Microsoft { credentials, account };
    Ok(Cloud { client, store: Arc::new(store), address, vendor })
}

/// Gives the builder the first kind of credentials that is set, Terraform's before the SDKs'.
fn with_credentials(
    mut builder: MicrosoftAzureBuilder,
    backend: &Backend,
) -> Result<MicrosoftAzureBuilder> {
    let shared: [(_, &[_]); 6] = [
        (AzureConfigKey::AccessKey, &["access_key"]),
        (AzureConfigKey::SasKey, &["sas_token"]),
        (AzureConfigKey::AccessKey, &["ARM_ACCESS_KEY"]),
        (AzureConfigKey::SasKey, &["ARM_SAS_TOKEN"]),
        (AzureConfigKey::AccessKey, &["AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"]),
        (AzureConfigKey::SasKey, &["AZURE_STORAGE_SAS_TOKEN"]),
    ];
    // Terraform does not read the SDKs' variables, so they must not beat the identity it is given.
    let wants_identity = backend.flag(&["use_azuread_auth", "ARM_USE_AZUREAD"]) == Some(true);
    for (kind, names) in shared {
        if let Some(secret) = backend.get(names)
            && !(wants_identity && names[0].starts_with("AZURE_"))
        {
            settings::token(&secret)?;
            return Ok(builder.with_config(kind, secret));
        }
    }
    if let Some(client) = value_or_file(backend, "client_id")? {
        builder = builder.with_client_id(settings::name("client ID", client)?);
    }
    if let Some(tenant) = backend.get(&["tenant_id", "ARM_TENANT_ID", "AZURE_TENANT_ID"]) {
        builder = builder.with_tenant_id(settings::name("tenant ID", tenant)?);
    }
    let (secret, token_file) = (value_or_file(backend, "client_secret")?, backend.get(&TOKEN_FILE));
    // Left to choose, object_store would end at the instance metadata, which must be asked for.
    Ok(if let Some(secret) = secret {
        builder.with_client_secret(secret).with_credential_type("client_secret")
    } else if let Some(path) = token_file {
        let builder = builder.with_federated_token_file(backend.path(&path).to_string_lossy());
        builder.with_credential_type("workload_identity")
    } else if backend.flag(&["use_msi", "ARM_USE_MSI"]) == Some(true) {
        if let Some(endpoint) =
            backend.get(&["msi_endpoint", "ARM_MSI_ENDPOINT", "IDENTITY_ENDPOINT"])
        {
            builder = builder.with_msi_endpoint(settings::endpoint(&endpoint)?);
        }
        builder.with_credential_type("managed_identity")
    } else if backend.flag(&["use_cli", "ARM_USE_CLI"]) == Some(false) {
        return Err(remote(format!("cannot get Azure credentials: `use_cli` is off; {SIGN_IN}")));
    } else {
        builder.with_credential_type("azure_cli")
    })
}

/// A setting that Terraform also takes from a file. The SDKs' variable for it comes last.
fn value_or_file(backend: &Backend, name: &str) -> Result<Option<String>> {
    let upper = name.to_uppercase();
    if let Some(value) = backend.get(&[name, &format!("ARM_{upper}")]) {
        return Ok(Some(value));
    }
    let paths = [format!("{name}_file_path"), format!("ARM_{upper}_FILE_PATH")];
    let text = settings::file(backend, &[&paths[0], &paths[1]])?;
    Ok(text.map(|text| text.trim().into()).or_else(|| backend.get(&[&format!("AZURE_{upper}")])))
}
