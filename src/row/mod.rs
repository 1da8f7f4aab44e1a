//! The rows that the tools write, and reading them back.

mod action;
mod cell;
mod compared;
mod fields;
mod record;
mod resource;
mod stored;
mod summary;

pub use action::{Action, Effect, ReplaceOrder, Source};
pub use cell::Cell;
pub use compared::Compared;
pub use fields::RowKind;
pub use record::{Row, lacks};
pub use resource::{Index, Resource};
pub use stored::{looks_like_row, resource_key};
pub use summary::{Check, Counts, Summary};
