//! What differs between two values, leaf by leaf. It knows no file and no output format.
//!
//! Comparing uses the real values; all that comes out has been through the mask.

mod attribute;
mod leaves;
mod pairing;
mod share;
mod sides;
mod similar_blocks;
mod walk;

pub use attribute::{Attribute, Change, Digest, digest, keyed_hasher};
pub use leaves::descend;
pub use share::share_marks;
pub use sides::Sides;
pub use walk::{Options, diff};
