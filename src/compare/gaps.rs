//! The attributes that one object lacks and its siblings have.
//!
//! It holds each null's path and one example for each path, not the objects.

use foldhash::{HashMap, HashSet};

use crate::diff::descend;
use crate::error::Result;
use crate::mask::{Masked, MaskedPath};
use crate::path::{block_of, shape_of};
use crate::row::{Instance, Row, State};
use crate::state::Object;

/// What makes objects siblings, and what counts as lacking.
#[derive(Clone, Copy)]
pub struct Siblings {
    /// One type, and not only one resource block.
    pub by_type: bool,
    /// Any blank is a gap, and not only a null.
    pub blanks: bool,
}

/// What is known of some objects of one state.
#[derive(Default)]
pub struct Gaps {
    /// For each family of siblings and each path without its list steps, how many objects have a
    /// value there, and the first such value.
    values: HashMap<String, HashMap<String, (u64, Masked)>>,
    /// Each family and path that some sibling marks. The others may not have their marks yet.
    marked: HashSet<(String, String)>,
    lacking: Vec<Lacking>,
    /// The file and the number of the state.
    origin: Option<(String, u64)>,
}

struct Lacking {
    instance: Instance,
    family: String,
    /// Each with whether the object has a value there in another of its blocks.
    holes: Vec<(MaskedPath, Masked, bool)>,
}

impl Gaps {
    /// A data source is read, not imported, and a deposed object is never updated.
    pub fn add(&mut self, mut object: Object<'_>, siblings: Siblings) {
        let instance = &object.instance;
        if instance.mode != "managed" || instance.deposed.is_some() {
            return;
        }
        self.origin.get_or_insert_with(|| (instance.file.clone(), instance.document));
        let family = if siblings.by_type {
            instance.resource_type.clone()
        } else {
            block_of(&instance.address)
        };
        let values = self.values.entry(family.clone()).or_default();
        let (mut set, mut holes) = (HashSet::default(), Vec::new());
        object.open(|_, root, masker| {
            descend(root, masker, &mut |trail, value, _| {
                if value.is_hidden() {
                    self.marked.insert((family.clone(), shape_of(trail.as_str())));
                }
                if !value.value.is_blank() {
                    let shape = shape_of(trail.as_str());
                    if set.insert(shape.clone()) {
                        values.entry(shape).or_insert_with(|| (0, masker.show(value).0)).0 += 1;
                    }
                } else if siblings.blanks || value.value.is_null() {
                    holes.push((trail.path(), masker.show(value).0, false));
                }
            });
        });
        for (path, _, own) in &mut holes {
            *own = set.contains(&shape_of(path.as_str()));
        }
        if !holes.is_empty() {
            self.lacking.push(Lacking {
                instance: Instance { dependencies: Vec::new(), ..object.instance },
                family,
                holes,
            });
        }
    }

    /// Adds what is known of the objects that come next. What a broken state has left is dropped.
    pub fn merge(&mut self, later: Gaps) {
        if later.origin.is_some() && later.origin != self.origin {
            *self = later;
            return;
        }
        self.lacking.extend(later.lacking);
        self.marked.extend(later.marked);
        for (family, values) in later.values {
            let known = self.values.entry(family).or_default();
            for (shape, (count, example)) in values {
                known.entry(shape).or_insert((0, example)).0 += count;
            }
        }
    }

    pub fn rows(&self, state: &State, mut take: impl FnMut(&Row<'_>) -> Result<()>) -> Result<()> {
        if self.origin != Some((state.file.clone(), state.document)) {
            return Ok(());
        }
        let mut marked: HashMap<&str, Vec<&str>> = HashMap::default();
        self.marked
            .iter()
            .for_each(|(family, shape)| marked.entry(family).or_default().push(shape));
        let lies_within = |inner: &str, outer: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| {
                rest.is_empty() || outer.is_empty() || rest.starts_with(['.', '['])
            })
        };
        for Lacking { instance, family, holes } in &self.lacking {
            for (path, value, own) in holes {
                let shape = shape_of(path.as_str());
                let known = self.values.get(family).and_then(|values| values.get(&shape));
                if let Some((count, example)) = known.filter(|(count, _)| *count > u64::from(*own))
                {
                    let mut marks = marked.get(family.as_str()).into_iter().flatten();
                    let is_secret =
                        marks.any(|mark| lies_within(mark, &shape) || lies_within(&shape, mark));
                    let example = if is_secret { &Masked::SENSITIVE } else { example };
                    take(&instance.gap_row(path, value, count - u64::from(*own), example))?;
                }
            }
        }
        Ok(())
    }
}
