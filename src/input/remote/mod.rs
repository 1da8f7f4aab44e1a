//! States in buckets and on web servers. Nothing here runs until one is asked for, or ever writes.

mod azure;
mod bucket;
mod download;
mod gcs;
mod layout;
mod network;
mod s3;
mod settings;
mod transport;
mod web;

use std::iter;

use self::bucket::Bucket;
use self::download::{Inputs, read_ahead};
use self::layout::Layout;
pub use self::web::{http_backend, web_url};
use super::backend::{Backend, Workspaces};
use crate::error::Result;

/// One object, or one version of it.
pub fn object(scheme: &str, bucket: &str, key: &str, version: Option<&str>) -> Result<Inputs> {
    let input = Bucket::open(scheme, bucket, &Backend::default())?.object(key, version);
    Ok(Box::new(iter::once(input)))
}

/// Every object under a prefix.
pub fn prefix(scheme: &str, bucket: &str, prefix: &str) -> Result<Inputs> {
    let url = format!("{scheme}://{bucket}/{prefix}");
    let bucket = Bucket::open(scheme, bucket, &Backend::default())?;
    // An empty object is no state, and may be a folder's marker, which its listed name does not fetch.
    let objects = bucket.list(prefix, |object| object.size > 0);
    Ok(read_ahead(objects, Some(url), "nothing is stored under this prefix; check its spelling"))
}

/// The states of an `s3`, `gcs` or `azurerm` backend.
pub fn bucket_backend(
    backend: &Backend,
    workspaces: &Workspaces,
    version: Option<&str>,
) -> Result<Inputs> {
    let layout = Layout::of(backend)?;
    let bucket = Bucket::open(layout.scheme, &layout.bucket, backend)?;
    if let Workspaces::One(name) = workspaces {
        return Ok(Box::new(iter::once(bucket.object(&layout.key(name), version))));
    }
    let default = bucket.find(&layout.default).transpose();
    let prefix = layout.before.clone();
    let others = bucket.list(&prefix, move |object| layout.is_other(object.location.as_ref()));
    let empty = "no workspace has a state in the backend yet";
    Ok(read_ahead(default.into_iter().chain(others), None, empty))
}
