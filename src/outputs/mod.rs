//! Outputs as other programs take them: one raw value, or many in an export format.

mod choose;
mod export;
mod raw;

pub use choose::{Choice, missing};
pub use export::{Manifest, Target};
pub use raw::only_value;
