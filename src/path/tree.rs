//! A set of paths as a tree, to be descended beside a value.

use std::collections::BTreeMap;

use crate::json::{MAX_DEPTH, Value};

#[derive(Default)]
pub struct PathTree<'a> {
    /// A path ends here, and so covers all that lies below.
    pub ends: bool,
    pub keys: BTreeMap<&'a str, PathTree<'a>>,
    pub indexes: BTreeMap<usize, PathTree<'a>>,
}

impl<'a> PathTree<'a> {
    /// `None` if there are no paths. A step that is neither a key nor an index ends its path:
    /// it names an element of a set by its value.
    pub fn new(
        paths: impl Iterator<Item = impl Iterator<Item = Value<'a>>>,
    ) -> Option<PathTree<'a>> {
        let mut root = None;
        for path in paths {
            let mut node: &mut PathTree<'a> = root.get_or_insert_default();
            // No value goes deeper, and a tree without bound would overflow the stack as it is dropped.
            for step in path.take(2 * MAX_DEPTH) {
                node = match (step.as_str(), step.as_index()) {
                    (Some(key), _) => node.keys.entry(key).or_default(),
                    (_, Some(index)) => node.indexes.entry(index).or_default(),
                    _ => break,
                };
            }
            node.ends = true;
        }
        root
    }

    /// `None` if the member lies neither on a path nor below the end of one.
    pub fn below_key(&self, key: &str) -> Option<&PathTree<'a>> {
        if self.ends { Some(self) } else { self.keys.get(key) }
    }

    pub fn below_index(&self, index: usize) -> Option<&PathTree<'a>> {
        if self.ends { Some(self) } else { self.indexes.get(&index) }
    }
}
