//! From rows to bytes.

mod csv;
mod destination;
mod file;
mod template;
mod terminal;
mod writer;

pub use destination::{Destination, protect_inputs};
pub use file::{append, save};
pub use template::Template;
pub use terminal::harmless;
pub use writer::{Chunk, Format, Writer};
