//! Streams Terraform and OpenTofu plan and state JSON as rows, with secrets masked.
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
//! [`read_plan`] is `tfplan-flatten`, and [`read_state`] is `tfstate-cat`. Both hold only a few
//! entries at a time, and work on several threads. A value reaches you only as a [`Masked`].

// In layers: each module imports only from those above it.
mod error;

mod words;

mod json;

mod path;

mod parallel;

mod input;

mod embedded;

mod mask;

mod diff;

mod row;

mod plan;

mod state;

mod outputs;

mod select;

mod compare;

mod write;

mod report;

mod api;

mod cli;

pub use api::{PlanOptions, StateOptions, read_plan, read_state};
pub use diff::{Attribute, Change};
pub use error::{Code, Error, Result};
pub use mask::{Masked, MaskedPath};
pub use row::{
    Action, Check, Counts, Index, Instance, ReplaceOrder, Resource, Source, State, Summary,
};

/// What the binaries in this package are made of. It is no part of the API, and may change in any release.
#[doc(hidden)]
pub mod internal {
    pub mod cli {
        pub use crate::cli::main;
    }
    pub use crate::cli::{
        Answer, DiffFlags, MaskFlags, PlanFlags, ReportFlags, RowFlags, SelectorFlags, Session,
        SourceFlags,
    };
    pub use crate::compare::{
        Changes, Gaps, Held, History, OldState, PlanDiff, ProviderWarnings, RECURRENCE, STATUS,
        Siblings, StateDiff,
    };
    pub use crate::error::usage;
    pub use crate::input::stream::Part;
    pub use crate::input::{Input, StateSources, plans};
    pub use crate::outputs::{Choice, Manifest, Target, missing, only_value};
    pub use crate::path::{Step, parse as parse_path};
    pub use crate::plan::{Item, Rows};
    pub use crate::report::{Gathered, Report, Scope};
    pub use crate::row::{Output, RowKind};
    pub use crate::state::{Options as StateOptions, Stored, Takes};
    pub use crate::write::{Chunk, Format, Template, Writer, append, save};
}
