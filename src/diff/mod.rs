//! What differs between two values, leaf by leaf. It knows no file and no output format.
//!
//! Comparing uses the real values; all that comes out has been through the mask.

mod attribute;
mod pairing;
mod replace;
mod sides;
mod similar_blocks;
mod walk;

pub use attribute::{Attribute, Change, Digest, digest};
pub use pairing::Labels;
pub use replace::ReplacePaths;
pub use sides::Sides;
pub use walk::{Options, diff};
