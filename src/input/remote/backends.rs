//! The table of backends: how each is opened, and which of its settings are not followed.

use super::download::Inputs;
use super::place::{Store, read_one};
use super::{aws, azure, bucket, consul, gcs, hcp, kubernetes, pg, web};
use crate::error::{Error, Result};
use crate::input::backend::{Backend, Workspaces, unread};
use crate::input::history::Request;

struct Kind {
    /// The label of the `backend` block.
    label: &'static str,
    open: fn(&Backend) -> Result<Box<dyn Store>>,
    /// The settings in use that change where or as whom Terraform reads, and that we do not follow.
    unfollowed: fn(&Backend) -> Vec<&'static str>,
}

const KINDS: [Kind; 9] = [
    Kind { label: "azurerm", open: bucket::open, unfollowed: azure::unfollowed },
    Kind { label: "cloud", open: hcp::open, unfollowed: none },
    Kind { label: "consul", open: consul::open, unfollowed: consul::unfollowed },
    Kind { label: "gcs", open: bucket::open, unfollowed: gcs::unfollowed },
    Kind { label: "http", open: web::open, unfollowed: none },
    Kind { label: "kubernetes", open: kubernetes::open, unfollowed: none },
    Kind { label: "pg", open: pg::open, unfollowed: none },
    Kind { label: "remote", open: hcp::open, unfollowed: none },
    Kind { label: "s3", open: bucket::open, unfollowed: aws::unfollowed },
];

fn none(_: &Backend) -> Vec<&'static str> {
    Vec::new()
}

/// The states of a backend other than `local`.
pub fn backend(backend: &Backend, workspaces: &Workspaces, request: &Request) -> Result<Inputs> {
    let Some(kind) = KINDS.iter().find(|kind| kind.label == backend.kind) else {
        return Err(unread(&format!("the `{}` backend", backend.kind)));
    };
    let inputs = (kind.open)(backend).and_then(|store| match workspaces {
        Workspaces::One(name) => read_one(&*store.workspace(name)?, request),
        Workspaces::All => store.all(request.need),
    });
    match (kind.unfollowed)(backend).as_slice() {
        [] => inputs,
        names => warn(inputs, names),
    }
}

/// Names the settings in a warning on the first input, and in each error, which they may explain.
fn warn(inputs: Result<Inputs>, names: &[&str]) -> Result<Inputs> {
    let note = format!(
        "tfpipe does not follow `{}`, so it may read at another address or as another identity \
         than Terraform",
        names.join("`, `")
    );
    let mut warning = Some(note.clone());
    let explained = move |error: Error| {
        let longer = Error::new(error.code(), format!("{}. Mind that {note}", error.message()));
        error.file().map_or(longer.clone(), |file| longer.in_file(file))
    };
    Ok(Box::new(inputs.map_err(&explained)?.map(move |input| {
        let mut input = input.map_err(&explained)?;
        input.warning = warning.take().map(|note| format!("{}: {note}", input.name));
        Ok(input)
    })))
}
