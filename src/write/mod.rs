//! From rows to bytes.

mod csv;
mod file;
mod template;
mod terminal;
mod writer;

pub use file::{append, save};
pub use template::Template;
pub use terminal::harmless;
pub use writer::{Chunk, Format, Writer};
