//! Outputs as other programs take them: which of them, and in what format.

mod choose;
mod export;
mod github;
mod hcl;

pub use choose::{Choice, missing, no_value};
pub use export::{Manifest, Target};
pub use github::github_masks;
