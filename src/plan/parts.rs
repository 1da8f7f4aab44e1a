//! What the reading thread hands on, whether a plan is JSON or saved.

use std::sync::Arc;

use super::change::ChangeEntry;
use crate::diff::{Digest, digest};
use crate::error::Result;
use crate::json::{Document, Parser, Piece};
use crate::row::Summary;
use crate::saved::Entry;
use crate::secrets::PlanSecrets;

pub enum PlanSection {
    Change(ChangeEntry),
    /// A change of a saved plan, which is still to be decoded.
    Saved(Entry, Option<Arc<PlanSecrets>>),
    /// Lines that another tool wrote: one row, or the attribute rows of one resource.
    Rows,
}

/// A plan that has been read to its end. The counts of its changes come from the workers.
pub struct Ended {
    pub summary: Summary,
    /// Only a refresh-only plan has drift and no list of changes.
    pub lists_changes: bool,
}

/// What a saved plan withholds is no part of what would be invoked.
pub fn digest_invocation(entry: Piece<'_>) -> Result<Digest> {
    let mut parser = Parser::default();
    let invocation = parser.parse(entry.bytes).map_err(|error| error.at(entry.offset))?;
    let members = invocation.root().members().filter(|(key, _)| *key != "config_withheld");
    let mut kept = Document::default();
    kept.push_object(members);
    Ok(digest([Some(if invocation.root().is_object() { kept.root() } else { invocation.root() })]))
}

/// An entry of `relevant_attributes`, as its resource and the first step of its path.
pub fn read_relevant(entry: Piece<'_>) -> Option<(String, Option<String>)> {
    Parser::with(|parser| {
        let document = parser.parse(entry.bytes).ok()?;
        let [resource, path] = document.root().pick(["resource", "attribute"]);
        let name = path.and_then(|path| path.elements().next()?.as_str());
        Some((resource?.as_str()?.to_owned(), name.map(str::to_owned)))
    })
}
