//! Streams Terraform and OpenTofu plan and state JSON as rows.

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

mod cli;

pub use error::{Code, Error, Result};

/// What the binaries in this package are made of. It is no part of the API, and may change in any release.
#[doc(hidden)]
pub mod internal {
    pub mod cli {
        pub use crate::cli::main;
    }
    pub use crate::cli::{
        Answer, DiffFlags, MaskFlags, PlanFlags, RowFlags, SelectorFlags, Session, SourceFlags,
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
    pub use crate::row::{Output, RowKind};
    pub use crate::state::{Options as StateOptions, Stored, Takes};
    pub use crate::write::{Chunk, Format, Template, Writer, append, save};
}

pub use mask::Masked;
