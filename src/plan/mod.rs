//! Plans: from their entries to rows.

mod change;
mod glance;
mod layout;
mod notices;
mod read;

pub use notices::errored;
pub use read::{Item, Options, Rows, read};
