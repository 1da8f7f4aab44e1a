//! What every binary shares: flags, standard streams and the exit status.

mod flags;
mod progress;
mod selectors;
mod session;
mod start;

pub use flags::{PlanFlags, RowFlags};
pub use selectors::SelectorFlags;
pub use session::Session;
pub use start::{Answer, main};
