//! A team's rules: reading `tfpipe.toml`, and holding plans to it.

mod file;
mod finding;
mod judge;
mod known;
mod rule;
mod table;

pub use file::{RulesFile, STARTER};
pub use finding::{Finding, Status};
pub use judge::{Judge, Match};
pub use rule::Level;
