//! Gets and lists the objects of a bucket, in whichever cloud.

use std::future::ready;
use std::iter;
use std::sync::Arc;

use http::StatusCode;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt};

use super::download::{Download, body};
use super::network::Network;
use super::settings;
use super::transport::{Refusal, explain, remote};
use super::{azure, gcs, s3};
use crate::error::{Result, usage};
use crate::input::backend::Backend;
use crate::input::source::Input;

/// No cloud allows a longer key or version, in bytes.
const LONGEST: usize = 4096;

trait Store: ObjectStore + PaginatedListStore {}

impl<T: ObjectStore + PaginatedListStore> Store for T {}

#[derive(Clone)]
pub struct Bucket {
    network: Network,
    store: Arc<dyn Store>,
    /// `s3://name/`, say.
    root: String,
    /// The remedy when access is denied.
    denied: &'static str,
}

impl Bucket {
    /// Signs in to a bucket. The scheme is `s3`, `gs` or `az`.
    pub fn open(scheme: &str, name: &str, backend: &Backend) -> Result<Bucket> {
        let name = settings::name("bucket", name.into())?;
        let network = Network::start()?;
        let (store, denied): (Arc<dyn Store>, _) = match scheme {
            "s3" => (Arc::new(s3::open(network, &name, backend)?), s3::DENIED),
            "gs" => (Arc::new(gcs::open(network, &name, backend)?), gcs::DENIED),
            _ => (Arc::new(azure::open(network, &name, backend)?), azure::DENIED),
        };
        Ok(Bucket { network, store, root: format!("{scheme}://{name}/"), denied })
    }

    /// Asks for one object, and waits for the answer to learn its size.
    pub fn object(&self, key: &str, version: Option<&str>) -> Result<Input> {
        let (store, path) = (self.store.clone(), path(key)?);
        if version.is_some_and(|version| version.is_empty() || version.len() > LONGEST) {
            return Err(usage("--version-id is empty or too long"));
        }
        let name = format!("{}{path}", self.root);
        let options = GetOptions::new().with_version(version);
        let object = (self.network)
            .wait("the request", async move { store.get_opts(&path, options).await })
            .and_then(|answer| answer.map_err(|failure| explain(&failure, self.denied)))
            .map_err(|error| error.in_file(&name))?;
        let size = Some(object.meta.size);
        let request = ready(Ok(body(object.into_stream())));
        Ok(Download::new(self.network, name, size, request).into_input())
    }

    /// One object, if it exists.
    pub fn find(&self, key: &str) -> Result<Option<Download>> {
        let (store, path) = (self.store.clone(), path(key)?);
        let name = format!("{}{path}", self.root);
        let missing = |refusal: &Refusal| refusal.status == StatusCode::NOT_FOUND;
        (self.network.wait("the request", async move { store.head(&path).await }))
            .and_then(|answer| match answer {
                Ok(object) => Ok(Some(self.download(object))),
                Err(failure) if Refusal::behind(&failure).is_some_and(missing) => Ok(None),
                Err(failure) => Err(explain(&failure, self.denied)),
            })
            .map_err(|error| error.in_file(&name))
    }

    /// The objects to `keep` of those whose keys start with `prefix`, a page at a time.
    ///
    /// Every cloud lists in the order of the keys. An error ends the listing.
    pub fn list<F: Fn(&ObjectMeta) -> bool>(
        self,
        prefix: &str,
        keep: F,
    ) -> impl Iterator<Item = Result<Download>> + use<F> {
        let prefix = prefix.to_owned();
        let mut next_page = Some(None);
        let mut objects = Vec::new().into_iter();
        iter::from_fn(move || {
            loop {
                if let Some(object) = objects.find(&keep) {
                    return Some(Ok(self.download(object)));
                }
                match self.page(&prefix, next_page.take()?) {
                    Ok((page, token)) => (objects, next_page) = (page.into_iter(), token.map(Some)),
                    Err(error) => return Some(Err(error)),
                }
            }
        })
    }

    /// One page of a listing, and the token of the next.
    fn page(
        &self,
        prefix: &str,
        token: Option<String>,
    ) -> Result<(Vec<ObjectMeta>, Option<String>)> {
        path(prefix)?;
        let (store, prefix) = (self.store.clone(), prefix.to_owned());
        let options = PaginatedListOptions { page_token: token.clone(), ..Default::default() };
        let request = async move {
            store
                .list_paginated(Some(prefix.as_str()).filter(|text| !text.is_empty()), options)
                .await
        };
        let page = self.network.wait("the listing", request)?;
        let page = page.map_err(|failure| explain(&failure, self.denied))?;
        let next = page.page_token.filter(|next| !next.is_empty());
        if next
            .as_ref()
            .is_some_and(|next| Some(next) == token.as_ref() || next.len() > 4 * LONGEST)
        {
            return Err(remote("the listing does not lead to its next page; check the endpoint"));
        }
        Ok((page.result.objects, next))
    }

    fn download(&self, object: ObjectMeta) -> Download {
        let (store, denied) = (self.store.clone(), self.denied);
        let name = format!("{}{}", self.root, object.location);
        Download::new(self.network, name, Some(object.size), async move {
            let answer = store.get(&path(object.location.as_ref())?).await;
            Ok(body(answer.map_err(|failure| explain(&failure, denied))?.into_stream()))
        })
    }
}

fn path(key: &str) -> Result<Path> {
    // `Path` would drop a leading `/`, and so name another object.
    Path::parse(key).ok().filter(|_| key.len() <= LONGEST && !key.starts_with('/')).ok_or_else(
        || usage("the key is too long, or has a control character, or an empty, `.` or `..` step"),
    )
}
