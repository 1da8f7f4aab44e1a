//! Plans: from their entries to changes.

mod change;
mod envelope;
mod notices;
mod read;
mod reading;
mod sections;

pub use notices::errored;
pub use read::{Item, read};
pub use reading::{PlanReading, Rows};
