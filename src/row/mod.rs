//! The rows that the tools write, and reading them back.

mod action;
mod cell;
mod compared;
mod fields;
mod instance;
mod read_back;
mod record;
mod resource;
mod state;
mod stored;
mod summary;

pub use action::{Action, Effect, ReplaceOrder, Source};
pub use cell::Cell;
pub use compared::Compared;
pub use fields::RowKind;
pub use instance::Instance;
pub use record::{Row, ToRow, lacks};
pub use resource::{Index, Resource};
pub use state::{Output, State};
pub use stored::{looks_like_row, resource_key};
pub use summary::{Check, Counts, Summary};
