//! Signs in to Azure Blob Storage as the `azurerm` backend does.

use object_store::azure::{AzureConfigKey, AzureCredential, MicrosoftAzure, MicrosoftAzureBuilder};

use super::network::Network;
use super::settings::{self, required};
use super::transport::{self, Connector, not_signed_in};
use crate::error::Result;
use crate::input::backend::{Backend, unread};

pub const DENIED: &str = "check the key or SAS token, or that the identity has the role Storage \
                          Blob Data Reader (the account's key is not looked up)";

const SIGN_IN: &str = "run `az login`, or set ARM_ACCESS_KEY, ARM_SAS_TOKEN, or ARM_CLIENT_ID, \
                       ARM_CLIENT_SECRET and ARM_TENANT_ID, to valid values";

pub fn open(network: Network, container: &str, backend: &Backend) -> Result<MicrosoftAzure> {
    let account = required(
        backend,
        &["storage_account_name", "AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"],
    );
    let account = settings::name("storage account", account?)?;
    let (storage, authority) = match backend.get(&["environment", "ARM_ENVIRONMENT"]).as_deref() {
        None | Some("public") => ("windows.net", "login.microsoftonline.com"),
        Some("usgovernment") => ("usgovcloudapi.net", "login.microsoftonline.us"),
        Some("china") => ("chinacloudapi.cn", "login.chinacloudapi.cn"),
        _ => return Err(unread("an Azure environment other than public, usgovernment or china")),
    };
    let endpoint = |name, default| -> Result<String> {
        let url = settings::endpoint(&backend.get(&[name]).unwrap_or(default))?;
        Ok(url.as_str().trim_end_matches('/').into())
    };
    let builder = MicrosoftAzureBuilder::new()
        .with_endpoint(endpoint(
            "AZURE_STORAGE_ENDPOINT",
            format!("{account}.blob.core.{storage}"),
        )?)
        .with_authority_host(endpoint("AZURE_AUTHORITY_HOST", authority.into())?)
        .with_account(account)
        .with_container_name(container)
        .with_http_connector(Connector)
        .with_client_options(transport::options())
        .with_retry(transport::retries());

    let failed = |failure| not_signed_in(&failure, "Azure", SIGN_IN);
    let store = with_credentials(builder, backend)?.build().map_err(failed)?;
    let provider = store.credentials().clone();
    let request = async move { provider.get_credential().await };
    let credential = network.wait("the search for Azure credentials", request)?.map_err(failed)?;
    if let AzureCredential::BearerToken(token) = &*credential {
        settings::token(token)?;
    }
    Ok(store)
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
    for (kind, names) in shared {
        if let Some(secret) = backend.get(names) {
            settings::token(&secret)?;
            return Ok(builder.with_config(kind, secret));
        }
    }
    if let Some(client) = backend.get(&["client_id", "ARM_CLIENT_ID", "AZURE_CLIENT_ID"]) {
        builder = builder.with_client_id(settings::name("client ID", client)?);
    }
    if let Some(tenant) = backend.get(&["tenant_id", "ARM_TENANT_ID", "AZURE_TENANT_ID"]) {
        builder = builder.with_tenant_id(settings::name("tenant ID", tenant)?);
    }
    let secret = backend.get(&["client_secret", "ARM_CLIENT_SECRET", "AZURE_CLIENT_SECRET"]);
    let token_file = backend.get(&[
        "oidc_token_file_path",
        "ARM_OIDC_TOKEN_FILE_PATH",
        "AZURE_FEDERATED_TOKEN_FILE",
    ]);
    // Left to choose, object_store would end at the instance metadata, which must be asked for.
    Ok(if let Some(secret) = secret {
        builder.with_client_secret(secret).with_credential_type("client_secret")
    } else if let Some(path) = token_file {
        let builder = builder.with_federated_token_file(backend.path(&path).to_string_lossy());
        builder.with_credential_type("workload_identity")
    } else if backend.get(&["use_msi", "ARM_USE_MSI"]).is_some_and(|flag| flag == "true") {
        if let Some(endpoint) =
            backend.get(&["msi_endpoint", "ARM_MSI_ENDPOINT", "IDENTITY_ENDPOINT"])
        {
            builder = builder.with_msi_endpoint(settings::endpoint(&endpoint)?);
        }
        builder.with_credential_type("managed_identity")
    } else {
        builder.with_credential_type("azure_cli")
    })
}
