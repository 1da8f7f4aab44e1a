//! Secrets: which values are marked, where copies of them lie, and the only maker of a printable value.
//!
//! A row holds values as [`Masked`] and paths as [`MaskedPath`]. Only this module can make either.

mod copies;
mod lookup;
mod marked;
mod marks;
mod masked;
mod masker;
mod names;
mod search;
mod trail;

pub use marked::Marked;
pub use marks::Marks;
pub use masked::{Masked, MaskedPath};
pub use masker::{Masker, Rules};
pub use names::{is_plain_word, is_secret as is_secret_name};
pub use trail::Trail;
