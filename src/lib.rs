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

mod select;

mod write;

mod cli;

pub use error::{Code, Error, Result};

/// What the binaries in this package are made of. It is no part of the API, and may change in any release.
#[doc(hidden)]
pub mod internal {
    pub mod cli {
        pub use crate::cli::main;
    }
    pub use crate::cli::{Answer, PlanFlags, RowFlags, SelectorFlags, Session};
    pub use crate::input::plans;
    pub use crate::input::stream::Part;
    pub use crate::plan::{Item, Rows};
    pub use crate::row::RowKind;
    pub use crate::write::{Chunk, Format, Template};
}

pub use mask::Masked;
