//! Outputs as other programs take them: which of them, and in what format.

mod choose;
mod export;
mod github;

pub use choose::{Choice, missing};
pub use export::{Manifest, Target};
pub use github::github_masks;
