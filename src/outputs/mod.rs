//! Outputs as other programs take them: which of them, and in what format.

mod choose;
mod export;

pub use choose::{Choice, missing};
pub use export::{Manifest, Target};
