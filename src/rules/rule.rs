//! One rule, and one exception to it.

use super::known::Known;
use crate::select::Selector;
use crate::words::words;

words! {
    /// What it means when a rule is violated.
    Level {
        /// The gate is shut.
        Deny = "deny",
        /// It is only said.
        Warn = "warn",
    }
}

pub struct Rule {
    pub name: String,
    pub message: String,
    pub level: Level,
    pub selector: Selector,
    /// How many changes in one stack may match.
    pub max: Option<usize>,
    pub known: Option<Known>,
    /// Whether it has asked for drift, and for no-ops. Another rule may have them read.
    pub sees_drift: bool,
    pub sees_unchanged: bool,
}

pub struct Exception {
    /// The position of its rule.
    pub rule: usize,
    pub selector: Selector,
    pub because: String,
    pub is_expired: bool,
    pub line: usize,
}
