//! Selectors: which rows pass, and with which of their attributes.

mod attributes;
mod rows;
mod selector;

pub use attributes::{AttributeSelector, Noise};
pub use rows::RowSelector;
pub use selector::Selector;
