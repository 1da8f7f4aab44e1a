//! How attribute paths and resource addresses are spelled, and the patterns that match them.

mod pattern;
mod steps;

pub use pattern::Pattern;
pub use steps::{LABEL_KEYS, push_index, push_key, push_label};
