//! From rows to bytes.

mod csv;
mod template;
mod terminal;
mod writer;

pub use template::Template;
pub use terminal::harmless;
pub use writer::{Chunk, Format, Writer};
