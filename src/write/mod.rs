//! From rows to bytes.

mod copy_folder;
mod csv;
mod destination;
mod file;
mod template;

mod writer;

pub use copy_folder::CopyFolder;
pub use destination::{Destination, protect_inputs};
pub use file::{append, save};
pub use template::Template;

pub use writer::{Chunk, Format, Writer};
