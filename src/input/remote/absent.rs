//! Takes the place of the remote sources in a build without the `remote` feature.

use super::backend::{Backend, Workspaces};
use super::source::Input;
use crate::error::{Result, usage};

type Inputs = Box<dyn Iterator<Item = Result<Input>>>;

pub fn object(_scheme: &str, _bucket: &str, _key: &str, _version: Option<&str>) -> Result<Inputs> {
    absent()
}

pub fn prefix(_scheme: &str, _bucket: &str, _prefix: &str) -> Result<Inputs> {
    absent()
}

pub fn bucket_backend(_: &Backend, _: &Workspaces, _version: Option<&str>) -> Result<Inputs> {
    absent()
}

pub fn web_url(_url: &str) -> Result<Inputs> {
    absent()
}

pub fn http_backend(_: &Backend) -> Result<Inputs> {
    absent()
}

fn absent() -> Result<Inputs> {
    let message = "this state is remote, and tfpipe was built without the `remote` feature; \
                   build it with `--features remote`, or download the state first";
    Err(usage(message))
}
