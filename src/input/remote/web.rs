//! States on a web server: a URL, a WebDAV folder, or the address of the `http` backend.

use std::future::ready;
use std::iter;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{StreamExt, TryStreamExt, stream};
use http::header::{AUTHORIZATION, CONTENT_LENGTH};
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use object_store::http::HttpBuilder;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use percent_encoding::percent_decode_str;
use url::Url;

use super::download::{Body, Download, Inputs, body, cut_off, read_ahead};
use super::network::Network;
use super::settings::{required, web_address};
use super::transport::{self, Connector, Refusal, explain, no_client, remote};
use crate::error::{Error, Result, usage};
use crate::input::backend::Backend;
use crate::input::url::redact;

const DENIED: &str = "check the user and password, or that the URL's signature has not expired";

/// A URL on the command line. It gets no credentials but its own.
pub fn web_url(url: &str) -> Result<Inputs> {
    let server = Server::new(url)?;
    if redact(url).ends_with('/') { server.folder() } else { server.state() }
}

pub fn http_backend(backend: &Backend) -> Result<Inputs> {
    let mut server = Server::new(&required(backend, &["address", "TF_HTTP_ADDRESS"])?)?;
    if let Some(user) = backend.get(&["username", "TF_HTTP_USERNAME"]) {
        let password = backend.get(&["password", "TF_HTTP_PASSWORD"]).unwrap_or_default();
        server.authorize(format!("{user}:{password}").as_bytes())?;
    }
    // Only OpenTofu has this setting.
    for (name, value) in backend.config["headers"].as_object().into_iter().flatten() {
        server.header(name, value.as_str().unwrap_or_default())?;
    }
    let name = server.name.clone();
    server.state().map_err(|error| error.in_file(&name))
}

struct Server {
    network: Network,
    name: String,
    /// Its credentials have moved to `headers`.
    url: Url,
    headers: HeaderMap,
}

impl Server {
    fn new(address: &str) -> Result<Server> {
        let mut url = web_address(address)?;
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        // These fail only for a URL without a host.
        let _ = (url.set_username(""), url.set_password(None));
        let (network, name) = (Network::start()?, redact(address));
        let mut server = Server { network, name, url, headers: HeaderMap::new() };
        if login != ":" {
            server.authorize(&percent_decode_str(&login).collect::<Vec<_>>())?;
        }
        Ok(server)
    }

    fn authorize(&mut self, login: &[u8]) -> Result<()> {
        self.header(AUTHORIZATION.as_str(), &format!("Basic {}", BASE64_STANDARD.encode(login)))
    }

    fn header(&mut self, name: &str, value: &str) -> Result<()> {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        let inserted = header.and_then(|(name, value)| self.headers.try_insert(name, value).ok());
        inserted.map(drop).ok_or_else(|| usage("one of the backend's `headers` cannot be sent"))
    }

    fn state(self) -> Result<Inputs> {
        let (size, body) = self.network.wait("the request", get(&self.url, &self.headers)?)??;
        let download = Download::new(self.network, self.name, size, ready(Ok(body)));
        Ok(Box::new(iter::once(Ok(download.into_input()))))
    }

    /// HTTP itself has no listing. WebDAV gives one in a single answer, in no particular order.
    fn folder(self) -> Result<Inputs> {
        let folder = Path::from_url_path(self.url.path())
            .map_err(|_| usage("the folder's path has an empty step or a control character"))?;
        // A listing's paths count from the server's root.
        let name = format!("{}{}", self.url.origin().ascii_serialization(), self.url.path());
        let mut root = self.url;
        root.set_path("");
        let origin = root.origin().ascii_serialization();
        let store = HttpBuilder::new()
            .with_url(root)
            .with_http_connector(Connector)
            .with_client_options(transport::options().with_default_headers(self.headers))
            .with_retry(transport::retries())
            .build()
            .map(Arc::new)
            .map_err(|_| no_client())?;
        let listing =
            self.network.wait("the listing", store.list(Some(&folder)).try_collect::<Vec<_>>())?;
        let mut objects = listing.map_err(|failure| {
            match Refusal::behind(&failure).map(|refusal| refusal.status.as_u16()) {
                Some(400 | 405 | 501) => remote(
                    "a URL that ends in / is listed with WebDAV, which this server refuses; give \
                     the URL of one state",
                ),
                _ => explain(&failure, DENIED),
            }
        })?;
        objects.retain(|object| object.size > 0);
        objects.sort_by(|a, b| a.location.cmp(&b.location));
        let downloads = objects.into_iter().map(move |object| {
            let (store, name) = (Arc::clone(&store), format!("{origin}/{}", object.location));
            Ok(Download::new(self.network, name, Some(object.size), async move {
                let answer = store.get(&object.location).await;
                Ok(body(answer.map_err(|failure| explain(&failure, DENIED))?.into_stream()))
            }))
        });
        Ok(read_ahead(
            downloads,
            Some(name),
            "nothing is stored in this folder; check its spelling",
        ))
    }
}

/// A plain GET, since object_store needs a `Content-Length` and state servers often send none.
fn get(
    url: &Url,
    headers: &HeaderMap,
) -> Result<impl Future<Output = Result<(Option<u64>, Body)>> + use<>> {
    let request = transport::send(Method::GET, url.as_str(), headers.clone())?;
    Ok(async move {
        let response = request.await.map_err(|failure| match Refusal::behind(&failure) {
            Some(refusal) if refusal.status == StatusCode::NOT_FOUND => no_state("HTTP 404"),
            _ => explain(&failure, DENIED),
        })?;
        let (head, pieces) = response.into_parts();
        let size =
            head.headers.get(CONTENT_LENGTH).and_then(|size| size.to_str().ok()?.parse().ok());
        let mut pieces = body(pieces.bytes_stream());
        match pieces.next().await {
            None => Err(no_state("the answer is empty")),
            Some(None) => Err(cut_off()),
            Some(first) => Ok((size, stream::iter([first]).chain(pieces).boxed())),
        }
    })
}

fn no_state(sign: &str) -> Error {
    remote(format!("no state is stored here ({sign}); check the address, or apply first"))
}
