//! States, raw or as `show -json` prints them: from their entries to objects and outputs.

mod dynamic;
mod entry;
mod layout;
mod legacy;
mod nested;
mod object;
mod output;
mod read;
mod repeats;

pub use object::{Form, Object};
pub use read::{Options, Stored, Takes, read};
pub use repeats::{Fingerprint, Repeats};
