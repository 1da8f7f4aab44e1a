//! HCP Terraform and Terraform Enterprise: the `cloud` and `remote` backends, and `remote://`.

mod api;
mod cli_config;
mod organization;
mod token;
mod workspace;

pub use organization::{open, url};
