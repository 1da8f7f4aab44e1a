//! Where bytes come from, and what they turn out to be.

mod source;

pub use source::{Bytes, Input};
