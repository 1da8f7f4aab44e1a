//! The HTTP client under every store, and its failures in words that are safe to print.
//!
//! object_store's own messages hold URLs with their signatures, and whole response bodies. So a
//! refusal is stopped here with its body unread, and messages are made from types and not from text.

use std::error::Error as StdError;
use std::time::Duration;
use std::{fmt, iter};

use async_trait::async_trait;
use http::{HeaderMap, Method, StatusCode};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpRequestBody,
    HttpResponse, HttpService, ReqwestConnector,
};
use object_store::{ClientOptions, RetryConfig};

use super::settings::web_address;
use crate::error::{Code, Error, Result};

type Failure = dyn StdError + 'static;

/// No timeout: the default would cut a long download, and `Network` bounds each wait.
pub fn options() -> ClientOptions {
    ClientOptions::new()
        .with_allow_http(true)
        .with_timeout_disabled()
        .with_connect_timeout_disabled()
}

/// No deadline: a server may hang up on a slow reader at any time, and the download then resumes.
pub fn retries() -> RetryConfig {
    RetryConfig { max_retries: 3, retry_timeout: Duration::MAX, ..RetryConfig::default() }
}

/// A request outside any store, to be awaited on the network's threads.
pub fn send(
    method: Method,
    url: &str,
    headers: HeaderMap,
) -> Result<impl Future<Output = std::result::Result<HttpResponse, HttpError>> + use<>> {
    let client = Connector.connect(&options()).map_err(|_| no_client())?;
    let mut request = HttpRequest::new(HttpRequestBody::empty());
    *request.method_mut() = method;
    *request.uri_mut() = web_address(url)?.as_str().parse().map_err(|_| no_client())?;
    *request.headers_mut() = headers;
    Ok(async move { client.execute(request).await })
}

pub fn no_client() -> Error {
    remote("no HTTP client could be set up; check the system's CA certificates and SSL_CERT_FILE")
}

/// Makes clients that turn every answer but a success into a [`Refusal`].
#[derive(Debug)]
pub struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Checked(ReqwestConnector::default().connect(options)?)))
    }
}

#[derive(Debug)]
struct Checked(HttpClient);

#[async_trait]
impl HttpService for Checked {
    async fn call(&self, request: HttpRequest) -> std::result::Result<HttpResponse, HttpError> {
        let response = self.0.execute(request).await?;
        let kind = match response.status().as_u16() {
            200..=299 => return Ok(response),
            // object_store retries the first kind, and not the second.
            408 | 429 | 500 | 502..=504 => HttpErrorKind::Request,
            _ => HttpErrorKind::Unknown,
        };
        let (head, _body) = response.into_parts();
        Err(HttpError::new(kind, Refusal { status: head.status, headers: head.headers }))
    }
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
        _ => "the answer is not one that an object store gives; check the endpoint".into(),
    })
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
