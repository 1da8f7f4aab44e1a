//! Where bytes come from, and what they turn out to be.

mod folder;
mod identify;
mod source;
pub mod stream;

pub use folder::plans;
pub use identify::{GLANCE, Identity, Wanted, is_outputs, read_format_version};
pub use source::{Bytes, Input};
