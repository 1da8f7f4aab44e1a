//! A change's `replace_paths`, as a tree that the diff descends beside the values.

use std::collections::BTreeMap;

use crate::json::Value;
use crate::mask::{Marked, MaskedPath, Masker, Trail};

#[derive(Default)]
pub struct ReplacePaths<'a> {
    /// A path ends here, so all that lies below forces replacement.
    ends: bool,
    keys: BTreeMap<&'a str, ReplacePaths<'a>>,
    indexes: BTreeMap<usize, ReplacePaths<'a>>,
}

/// Nothing is nested this deep, and a tree without bound would overflow the stack as it is dropped.
const MAX_STEPS: usize = 2 * crate::json::MAX_DEPTH;

impl<'a> ReplacePaths<'a> {
    /// `None` if there are no paths. A step that names a set's element by its value ends a path.
    pub fn new(paths: Value<'a>) -> Option<ReplacePaths<'a>> {
        let mut root = None;
        for path in paths.elements() {
            let mut node: &mut ReplacePaths<'a> = root.get_or_insert_default();
            for step in path.elements().take(MAX_STEPS) {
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

    pub(super) fn below_key(&self, key: &str) -> Option<&ReplacePaths<'a>> {
        if self.ends { Some(self) } else { self.keys.get(key) }
    }

    /// A provider may mean an element's new position or its old one.
    pub(super) fn below_index(&self, indexes: [Option<usize>; 2]) -> Option<&ReplacePaths<'a>> {
        let [old, new] = indexes.map(|index| self.indexes.get(&index?));
        if self.ends { Some(self) } else { new.or(old) }
    }

    /// Spells one path. It stops at a marked value, whose keys are as secret as the rest of it.
    pub fn spell(
        path: Value<'_>,
        mut sides: [Option<Marked<'_>>; 2],
        masker: &Masker<'_>,
    ) -> MaskedPath {
        let mut trail = Trail::new("");
        for step in path.elements() {
            sides = sides.map(|side| side.filter(|side| side.holds_marks()));
            if sides.iter().flatten().any(|side| side.is_hidden()) {
                break;
            } else if let Some(key) = step.as_str() {
                trail.push_key(key, masker);
                sides = sides.map(|side| side?.get(key));
            } else if let Some(index) = step.as_index() {
                trail.push_index(index);
                sides = sides.map(|side| side?.elements().nth(index));
            } else {
                break;
            }
        }
        trail.path()
    }
}
