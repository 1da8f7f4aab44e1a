//! Plans: from their entries to changes.

mod change;
mod envelope;
mod notices;
mod read;
mod reading;
mod saved;
mod sections;

pub use change::Storage;
pub use notices::errored;
pub use read::{Item, read};
pub use reading::{PlanReading, Rows};
