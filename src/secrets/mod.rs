//! Secrets: which values are hidden, and the only way from a real value to a printable one.
//!
//! [`Masker::new`] takes a change or an object with its marks, and applies every rule in its order.
//! Only a masker makes a [`Printable`] value or extends a [`Trail`], and a row takes nothing else.

mod copies;
mod leaves;
mod lookup;
mod marked;
mod marks;
mod masker;
mod names;
mod policy;
mod printable;
mod search;
mod share;
mod trail;

pub use leaves::descend;
pub use marked::Marked;
pub use masker::{Masker, Side, Subject};
pub use names::{is_plain_word, is_secret as is_secret_name};
pub use policy::Policy;
pub use printable::{Printable, SENSITIVE, UNKNOWN};
pub use trail::Trail;
