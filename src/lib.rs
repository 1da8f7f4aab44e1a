//! Streams Terraform and OpenTofu plans, saved or JSON, and states as rows, with secrets masked.
//!
//! ```
//! use tfpipe::{Action, PlanOptions};
//!
//! let plan = std::fs::File::open("examples/plan.json")?;
//! let mut causes = Vec::new();
//! let summaries = tfpipe::read_plan("plan.json", plan, &PlanOptions::default(), |change| {
//!     if change.action == Action::Replace {
//!         for attribute in change.attributes.iter().filter(|a| a.forces_replacement) {
//!             causes.push(format!("{}: {}", change.address, attribute.path));
//!         }
//!     }
//! })?;
//! assert_eq!(causes, ["terraform_data.database: triggers_replace.engine"]);
//! assert_eq!(summaries[0].counts.destroy, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`read_plan`] is `tfplan-flatten`, and [`read_state`] is `tfstate-cat`. Both work on several
//! threads, and search a document for its secrets before they give you any of it. A
//! [`File`](std::fs::File) is read twice, a few entries at a time, and any other reader is held in
//! memory. A value reaches you only as a [`Masked`].

// In layers: each module imports only from those above it.
mod error;

mod words;

mod text;

mod parallel;

mod json;

mod jq;

mod hcl;

mod schema;

mod path;

mod saved;

mod events;

mod git;

mod checkout;

mod input;

mod engine;

mod embedded;

mod pairing;

mod secrets;

mod diff;

mod config;

mod row;

mod state;

mod plan;

mod apply;

mod redact;

mod outputs;

mod select;

mod rules;

mod compare;

mod write;

mod report;

mod api;

mod cli;

mod tools;

#[doc(hidden)]
pub mod internal;

pub use api::{PlanOptions, StateOptions, read_plan, read_state};
pub use diff::Change;
pub use error::{Code, Error, Result};
pub use row::{
    Action, Attribute, Check, Counts, Index, Instance, Masked, MaskedPath, ReplaceOrder, Resource,
    Source, State, Summary,
};
pub use schema::Schemas;
