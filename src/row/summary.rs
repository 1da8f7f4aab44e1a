//! The row of kind `summary`: one whole plan.

use std::ops::AddAssign;

use super::cell::Cell;
use super::fields::{RowKind, SUMMARY};
use super::record::{Row, ToRow};
use crate::diff::Digest;

/// What a plan says of itself, and how many changes it has.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The input as it was named, `-` for stdin.
    pub file: String,
    /// The plan's number in that input, from 1.
    pub document: u64,
    /// The version of Terraform or OpenTofu that made it.
    pub terraform_version: Option<String>,
    /// The version of its JSON format.
    pub format_version: Option<String>,
    /// When it was made.
    pub timestamp: Option<String>,
    /// How many changes of each kind.
    pub counts: Counts,
    /// Whether `plan -detailed-exitcode` would give 2.
    pub has_changes: bool,
    /// Whether there is anything to apply. OpenTofu does not say.
    pub applyable: Option<bool>,
    /// False after `-target`, a deferral or an error. OpenTofu does not say.
    pub complete: Option<bool>,
    /// Whether planning failed, so that changes are missing.
    pub errored: Option<bool>,
    /// The checks that fail, error or are unknown.
    pub checks: Vec<Check>,
    /// Of each action to invoke, if the diff was asked for digests.
    pub(crate) invocation_digests: Vec<Digest>,
}

/// How many changes a plan has. The first four are those of Terraform's `Plan:` line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Creates and replacements.
    pub add: u64,
    /// Updates.
    pub change: u64,
    /// Deletes, and replacements that destroy.
    pub destroy: u64,
    /// Imports, whatever else happens to them.
    pub import: u64,
    /// The row's `move`: changes of address, whatever else happens.
    pub moved: u64,
    /// Objects that leave the state and live on.
    pub forget: u64,
    /// Data sources read during apply.
    pub read: u64,
    /// Changed outputs.
    pub outputs: u64,
    /// Objects changed outside Terraform.
    pub drift: u64,
    /// Changes put off to a later plan.
    pub deferred: u64,
    /// Actions to invoke.
    pub invocations: u64,
    /// Changes whose actions this release does not know.
    pub other: u64,
}

/// A check that does not pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Check {
    /// The block, resource, output or variable that has it.
    pub address: String,
    /// `fail`, `error` or `unknown`.
    pub status: String,
    /// The messages of its failed conditions.
    pub problems: Vec<String>,
    /// False if the plan never came to it, as with `-destroy` or `-target`. A stored row does not say.
    pub(crate) has_run: Option<bool>,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Counts) {
        self.add += more.add;
        self.change += more.change;
        self.destroy += more.destroy;
        self.import += more.import;
        self.moved += more.moved;
        self.forget += more.forget;
        self.read += more.read;
        self.outputs += more.outputs;
        self.drift += more.drift;
        self.deferred += more.deferred;
        self.invocations += more.invocations;
        self.other += more.other;
    }
}

impl Summary {
    pub(crate) fn has_errored(&self) -> bool {
        self.errored == Some(true)
    }
}

impl ToRow for Summary {
    fn row(&self) -> Row<'_> {
        let counts = self.counts;
        let cells = [
            Cell::Text(RowKind::Summary.as_str()),
            Cell::Text(&self.file),
            Cell::Count(self.document),
            Cell::from(&self.terraform_version),
            Cell::from(&self.format_version),
            Cell::from(&self.timestamp),
            Cell::Count(counts.add),
            Cell::Count(counts.change),
            Cell::Count(counts.destroy),
            Cell::Count(counts.import),
            Cell::Count(counts.moved),
            Cell::Count(counts.forget),
            Cell::Count(counts.read),
            Cell::Count(counts.outputs),
            Cell::Count(counts.drift),
            Cell::Count(counts.deferred),
            Cell::Count(counts.invocations),
            Cell::Flag(self.has_changes),
            Cell::from(self.applyable),
            Cell::from(self.complete),
            Cell::from(self.errored),
            Cell::Checks(&self.checks),
        ];
        Row::new(&SUMMARY, cells)
    }
}
