//! The HTTP client under every store, and its failures in words that are safe to print.
//!
//! object_store's own messages hold URLs with their signatures, and whole response bodies. So a
//! refusal is stopped here with its body unread, and messages are made from types and not from text.

use std::error::Error as StdError;
use std::sync::LazyLock;
use std::time::Duration;
use std::{fmt, iter};

use async_trait::async_trait;
use http::header::{IF_MATCH, LOCATION, RANGE};
use http::{HeaderMap, Method, StatusCode};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use object_store::{ClientConfigKey, ClientOptions, RetryConfig};
use reqwest::ClientBuilder;
use reqwest::redirect::Policy;
use url::Url;

use super::settings::web_address;
use super::tls::Tls;
use crate::error::{Code, Error, Result};

type Failure = dyn StdError + 'static;

const MOST_REDIRECTS: usize = 10;

/// The client that all sources with default TLS share, as making one reads every certificate.
static SHARED: LazyLock<Option<reqwest::Client>> = LazyLock::new(|| builder().build().ok());

/// It has no timeout, which would cut a long download: `Network` bounds each wait.
fn builder() -> ClientBuilder {
    let builder = ClientBuilder::new().user_agent(concat!("tfpipe/", env!("CARGO_PKG_VERSION")));
    // reqwest would follow a redirect with every secret header but `Authorization`.
    builder.http1_only().redirect(Policy::none())
}

/// The options of a store. Its only connect timeout is the one it sets for a metadata service.
pub fn options() -> ClientOptions {
    ClientOptions::new().with_allow_http(true).with_connect_timeout_disabled()
}

/// No deadline: a server may hang up on a slow reader at any time, and the download then resumes.
pub fn retries() -> RetryConfig {
    RetryConfig { max_retries: 3, retry_timeout: Duration::MAX, ..RetryConfig::default() }
}

pub fn no_client() -> Error {
    remote("no HTTP client could be set up; check the system's CA certificates and SSL_CERT_FILE")
}

/// A client that follows redirects, and turns every answer but a success into a [`Refusal`].
#[derive(Clone)]
pub struct Connector {
    client: reqwest::Client,
    /// What every request carries to the server that it is first sent to.
    pub headers: HeaderMap,
}

impl Connector {
    pub fn new(tls: &Tls) -> Result<Connector> {
        let client = if *tls == Tls::default() {
            SHARED.clone()
        } else {
            tls.apply(builder())?.build().ok()
        };
        Ok(Connector { client: client.ok_or_else(no_client)?, headers: HeaderMap::new() })
    }
}

impl fmt::Debug for Connector {
    /// The headers hold secrets.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connector")
    }
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let mut connector = self.clone();
        // Outside a cloud nothing answers at the metadata address, and that must show quickly.
        if options.get_config_value(&ClientConfigKey::ConnectTimeout).is_some()
            && let Ok(client) = builder().connect_timeout(Duration::from_secs(1)).build()
        {
            connector.client = client;
        }
        Ok(HttpClient::new(connector))
    }
}

#[async_trait]
impl HttpService for Connector {
    async fn call(&self, mut request: HttpRequest) -> std::result::Result<HttpResponse, HttpError> {
        let ours = |message| HttpError::new(HttpErrorKind::Unknown, remote(message));
        request.headers_mut().extend(self.headers.clone());
        for _ in 0..=MOST_REDIRECTS {
            let response = self.client.call(request.clone()).await?;
            let kind = match response.status().as_u16() {
                206 if !request.headers().contains_key(RANGE) => {
                    return Err(ours("the server sent only a part (HTTP 206); check any proxy"));
                }
                200..=299 => return Ok(response),
                301..=303 | 307 | 308 if redirect(&mut request, response.headers()).is_some() => {
                    continue;
                }
                // object_store retries the first kind, and not the second.
                408 | 429 | 500 | 502..=504 => HttpErrorKind::Request,
                _ => HttpErrorKind::Unknown,
            };
            let (head, _body) = response.into_parts();
            return Err(HttpError::new(
                kind,
                Refusal { status: head.status, headers: head.headers },
            ));
        }
        Err(ours(
            "the server redirects in a loop, or over 10 times; check the address and the login",
        ))
    }
}

/// Points `request` at the place that a redirect names, if it may go there.
fn redirect(request: &mut HttpRequest, answer: &HeaderMap) -> Option<()> {
    let from = Url::parse(&request.uri().to_string()).ok()?;
    let to = web_address(from.join(answer.get(LOCATION)?.to_str().ok()?).ok()?.as_str()).ok()?;
    if to.origin() != from.origin() {
        // A POST signs in, so its body is a secret. Any header but these may be one too.
        if request.method() == Method::POST {
            return None;
        }
        let mut harmless = HeaderMap::new();
        for name in [RANGE, IF_MATCH, http::HeaderName::from_static("depth")] {
            harmless.extend(request.headers().get(&name).map(|value| (name, value.clone())));
        }
        *request.headers_mut() = harmless;
    }
    *request.uri_mut() = to.as_str().parse().ok()?;
    Some(())
}

/// An answer that is not a success.
#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub headers: HeaderMap,
}

impl Refusal {
    pub fn behind(failure: &Failure) -> Option<&Refusal> {
        causes(failure).find_map(|cause| cause.downcast_ref())
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HTTP {}", self.status.as_u16())
    }
}

impl StdError for Refusal {}

/// Why a request failed. `denied` is the remedy for credentials that were not accepted.
pub fn explain(failure: &Failure, denied: &str) -> Error {
    if let Some(ours) = causes(failure).find_map(|cause| cause.downcast_ref::<Error>()) {
        return ours.clone();
    }
    if let Some(refusal) = Refusal::behind(failure) {
        let (cause, remedy) = match refusal.status.as_u16() {
            401 | 403 => ("access denied", denied),
            404 | 410 => ("not found", "check the name, and any workspace or version"),
            300..=399 => ("stored elsewhere", "check the region and the endpoint"),
            408 | 429 | 500 | 502..=504 => ("the server failed", "try again later"),
            _ => (
                "the request was refused",
                "check the region, any version or encryption key, and that no token has expired",
            ),
        };
        return remote(format!("{cause} ({refusal}); {remedy}"));
    }
    let kind = causes(failure).find_map(|cause| cause.downcast_ref().map(HttpError::kind));
    remote(match (kind, causes(failure).last()) {
        // Nothing has been sent yet, so this comes from the system or from TLS.
        (Some(HttpErrorKind::Connect), Some(root)) => {
            format!("cannot connect: {root}; check the address, the network and any proxy")
        }
        (Some(_), _) => "the connection ended without a whole answer; try again".into(),
        _ if causes(failure).any(|cause| cause.is::<object_store::path::Error>()) => {
            "a key here has `//`, `.` or `..` as a step, or a control character, so its page \
             cannot be listed; give a narrower prefix"
                .into()
        }
        _ => return not_from("an object store"),
    })
}

/// The error for an answer that `server` would not give.
pub fn not_from(server: &str) -> Error {
    remote(format!("the answer is not one that {server} gives; check the endpoint"))
}

/// A failure to get credentials, with the status that the sign-in service gave, if it gave one.
pub fn not_signed_in(failure: &Failure, cloud: &str, remedy: &str) -> Error {
    let status = Refusal::behind(failure).map(|refusal| format!(" ({refusal})"));
    remote(format!("cannot get {cloud} credentials{}; {remedy}", status.unwrap_or_default()))
}

pub fn remote(message: impl Into<String>) -> Error {
    Error::new(Code::Remote, message)
}

fn causes(failure: &Failure) -> impl Iterator<Item = &Failure> {
    iter::successors(Some(failure), |&cause| cause.source())
}
