//! What the user has said about secrets.

use std::collections::BTreeSet;

use crate::path::{Pattern, split_list};

#[derive(Clone, Default)]
pub struct Policy {
    /// `--mask`
    pub paths: Vec<Pattern>,
    /// `--show-sensitive`
    pub reveal: bool,
}

impl Policy {
    pub fn new(paths: &[String], reveal: bool) -> Policy {
        // A flat key of an old state may hold a comma, so the whole text counts too.
        let texts =
            paths.iter().flat_map(|path| split_list(path).into_iter().chain([path.as_str()]));
        let texts: BTreeSet<&str> = texts.collect();
        Policy { paths: texts.into_iter().map(|path| Pattern::new(path, false)).collect(), reveal }
    }
}
