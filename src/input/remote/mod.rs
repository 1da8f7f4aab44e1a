//! States that are kept on a server. Nothing here runs until one is asked for, or ever writes there.

mod aws;
mod azure;
mod backends;
mod bucket;
mod client;
mod cloud;
mod consul;
mod download;
mod gcs;
mod gitlab;
mod hcp;
mod kubernetes;
mod layout;
mod listing;
mod network;
mod parts;
mod pg;
mod place;
mod settings;
mod tls;
mod transport;
mod web;
mod xml;

pub use self::backends::backend;
use self::download::Inputs;
use super::history::Request;
use crate::error::Result;

/// The states at a URL, which `split_url` has taken apart.
pub fn url(scheme: &str, rest: &str, request: &Request) -> Result<Inputs> {
    match scheme {
        "http" | "https" => web::url(&format!("{scheme}://{rest}"), request),
        "remote" => hcp::url(rest, request),
        _ => bucket::url(scheme, rest, request),
    }
}
