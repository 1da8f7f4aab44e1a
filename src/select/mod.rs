//! Selectors: which rows pass, and with which of their attributes.

mod attributes;
mod expression;
mod flags;
mod noise;
mod objects;
mod rows;
mod selector;

pub use flags::SelectorFlags;
pub use noise::{Noise, NoiseRule};
pub use objects::ObjectFlags;
pub use selector::Selector;
