//! Decides which element of an old list is which element of the new one.
//!
//! The JSON does not tell a set from a list, so position counts last: first equal content, then
//! names, then the most leaves in common. Time is near linear in the size of the lists.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::similar_blocks;
use crate::json::Value;
use crate::mask::Marked;
use crate::path::LABEL_KEYS;

/// Past this many elements, repeated ones pair in order, with no search for a common subsequence.
const MAX_SUBSEQUENCE: usize = 500;

/// Members that say which block a block is, though paths do not name it by them.
#[rustfmt::skip]
const IDENTITY_KEYS: [&str; 24] = [
    "role", "path_pattern", "origin_id", "sid", "rule_id", "rule_name", "id", "identifier", "header", "header_name",
    "index_name", "attribute_name", "parameter_name", "container_name", "metric_name", "domain_name", "host",
    "hostname", "mount_path", "mountPath", "path", "principal_id", "object_id", "category",
];

#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub marked: Marked<'a>,
    /// Its part of `after_unknown`, if any of it is unknown.
    pub unknown: Option<Value<'a>>,
}

impl<'a> Element<'a> {
    pub fn all(list: Option<Marked<'a>>, unknown: Option<Value<'a>>) -> Vec<Element<'a>> {
        let mut masks = unknown.into_iter().flat_map(Value::elements);
        let elements = list.into_iter().flat_map(Marked::elements);
        elements
            .map(|marked| Element {
                marked,
                unknown: masks.next().filter(|mask| mask.holds_true()),
            })
            .collect()
    }
}

/// The member that names the elements of some lists.
#[derive(Clone, Copy)]
pub struct Labels(Option<&'static str>);

impl Labels {
    /// The first label key that some element has, that none repeats within a list, and none hides.
    pub fn of<'a>(lists: &[impl Iterator<Item = Marked<'a>> + Clone]) -> Labels {
        let mut present = [false; LABEL_KEYS.len()];
        for element in lists.iter().cloned().flatten() {
            for (seen, label) in present.iter_mut().zip(element.value.pick(LABEL_KEYS)) {
                *seen |=
                    label.is_some_and(|label| label.as_str().is_some_and(|name| !name.is_empty()));
            }
        }
        let is_usable = |&key: &&'static str| {
            lists.iter().cloned().all(|mut list| {
                let mut names = HashSet::default();
                list.all(|element| match Labels(Some(key)).label(element) {
                    Some((name, label)) => {
                        !element.is_hidden() && !label.holds_marks() && names.insert(name)
                    }
                    None => true,
                })
            })
        };
        Labels(
            LABEL_KEYS
                .into_iter()
                .zip(present)
                .filter(|&(_, seen)| seen)
                .map(|(key, _)| key)
                .find(is_usable),
        )
    }

    /// An element's name, as text and as a value.
    pub fn label<'a>(self, element: Marked<'a>) -> Option<(&'a str, Marked<'a>)> {
        let label = element.get(self.0?)?;
        label.value.as_str().filter(|name| !name.is_empty()).map(|name| (name, label))
    }

    /// The key and the name of an element.
    pub fn name<'a>(self, element: Marked<'a>) -> Option<(&'static str, &'a str)> {
        Some((self.0?, self.label(element)?.0))
    }
}

pub struct Pairing<'l, 'a> {
    old: &'l [Element<'a>],
    new: &'l [Element<'a>],
    pub labels: Labels,
    /// For each new element, the old one that it is.
    pub old_of: Vec<Option<usize>>,
    /// For each old element, whether it lives on.
    pub kept: Vec<bool>,
    /// The pairs, old and new, that content, a name or likeness made, if they have changed order.
    pub reordered: Vec<(usize, usize)>,
}

impl<'l, 'a> Pairing<'l, 'a> {
    pub fn new(old: &'l [Element<'a>], new: &'l [Element<'a>]) -> Pairing<'l, 'a> {
        let labels = Labels::of(&[old, new].map(|list| list.iter().map(|element| element.marked)));
        let (old_of, kept) = (vec![None; new.len()], vec![false; old.len()]);
        let mut pairing = Pairing { old, new, labels, old_of, kept, reordered: Vec::new() };
        if (old.len(), new.len()) == (1, 1) {
            pairing.pair(0, 0);
        } else if !old.is_empty() && !new.is_empty() {
            pairing.by_content();
            pairing.by_name();
            pairing.by_identity();
            pairing.by_likeness();
            // A pair that only its index makes may be a removal beside an insertion, so it has no order.
            pairing.note_order();
            pairing.by_index();
        }
        pairing
    }

    fn pair(&mut self, old: usize, new: usize) {
        self.old_of[new] = Some(old);
        self.kept[old] = true;
    }

    fn left_old(&self) -> Vec<usize> {
        (0..self.old.len()).filter(|&old| !self.kept[old]).collect()
    }

    fn left_new(&self) -> Vec<usize> {
        (0..self.new.len()).filter(|&new| self.old_of[new].is_none()).collect()
    }

    fn name(&self, element: &Element<'a>) -> Option<&'a str> {
        self.labels.name(element.marked).map(|(_, name)| name)
    }

    /// Every pair is compared afterwards, so hashes that collide cost tidiness, never a change.
    fn by_content(&mut self) {
        let [old, new] =
            [self.old, self.new].map(|list| list.iter().map(content_hash).collect::<Vec<u64>>());
        // Of elements that repeat, those that keep their order should be the ones to pair.
        let same = |(old, new): &(&u64, &u64)| old == new;
        let head = old.iter().zip(&new).take_while(same).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
        (0..head).for_each(|index| self.pair(index, index));
        (1..=tail).for_each(|back| self.pair(old.len() - back, new.len() - back));
        let (old_middle, new_middle) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
        if (2..=MAX_SUBSEQUENCE).contains(&old_middle.len().max(new_middle.len())) {
            for operation in capture_diff_slices(Algorithm::Myers, old_middle, new_middle) {
                if let DiffOp::Equal { old_index, new_index, len } = operation {
                    (head..head + len)
                        .for_each(|step| self.pair(old_index + step, new_index + step));
                }
            }
        }
        if old_middle.len().max(new_middle.len()) > MAX_SUBSEQUENCE {
            let grown =
                subsequence(old_middle, new_middle).map(|new| (0..).zip(new).collect::<Vec<_>>());
            let shrunk = || {
                subsequence(new_middle, old_middle).map(|old| old.into_iter().zip(0..).collect())
            };
            grown
                .or_else(shrunk)
                .into_iter()
                .flatten()
                .for_each(|(old, new)| self.pair(head + old, head + new));
        }
        let mut waiting: HashMap<u64, VecDeque<usize>> = HashMap::default();
        for index in self.left_old() {
            waiting.entry(old[index]).or_default().push_back(index);
        }
        for index in self.left_new() {
            if let Some(twin) = waiting.get_mut(&new[index]).and_then(VecDeque::pop_front) {
                self.pair(twin, index);
            }
        }
    }

    fn by_name(&mut self) {
        let named =
            self.left_old().into_iter().filter_map(|old| Some((self.name(&self.old[old])?, old)));
        let named: HashMap<&str, usize> = named.collect();
        for new in self.left_new() {
            if let Some(&old) = self.name(&self.new[new]).and_then(|name| named.get(name)) {
                self.pair(old, new);
            }
        }
    }

    /// Pairs by the first of [`IDENTITY_KEYS`] that all blocks on both sides have, each with a value of its own.
    fn by_identity(&mut self) {
        let positions = |list: &[Element<'a>], key: &str| {
            let mut positions: HashMap<&str, usize> = HashMap::default();
            for (index, element) in list.iter().enumerate() {
                let identity =
                    element.marked.value.get(key)?.as_str().filter(|text| !text.is_empty())?;
                positions.insert(identity, index).is_none().then_some(())?;
            }
            Some(positions)
        };
        if !self.kept.contains(&false) || !self.old_of.contains(&None) {
            return;
        }
        let found = IDENTITY_KEYS
            .iter()
            .find_map(|key| Some((positions(self.old, key)?, positions(self.new, key)?)));
        let Some((old_positions, new_positions)) = found else { return };
        for (identity, new) in new_positions {
            if let Some(&old) = old_positions.get(identity)
                && !self.kept[old]
                && self.old_of[new].is_none()
                && (self.name(&self.old[old]).is_none() || self.name(&self.new[new]).is_none())
            {
                self.pair(old, new);
            }
        }
    }

    fn note_order(&mut self) {
        if !self.old_of.iter().flatten().is_sorted() {
            let pairs = self.old_of.iter().enumerate().filter_map(|(new, &old)| Some((old?, new)));
            self.reordered = pairs.collect();
        }
    }

    fn by_likeness(&mut self) {
        let blocks = |list: &[Element<'a>], left: Vec<usize>| -> Vec<similar_blocks::Block<'a>> {
            let left = left.into_iter().filter(|&index| is_block(&list[index]));
            left.map(|index| similar_blocks::Block {
                index,
                value: list[index].marked.value,
                named: self.name(&list[index]).is_some(),
            })
            .collect()
        };
        let (old, new) = (blocks(self.old, self.left_old()), blocks(self.new, self.left_new()));
        for (old, new) in similar_blocks::pair(&old, &new) {
            self.pair(old, new);
        }
    }

    /// What is left at one index on both sides was edited, unless the two have different names.
    fn by_index(&mut self) {
        for index in self.left_new() {
            let Some(old) = self.old.get(index).filter(|_| !self.kept[index]) else { continue };
            let new = &self.new[index];
            let alike = is_block(old) == is_block(new) || new.unknown.is_some_and(Value::is_true);
            if alike && (self.name(old).is_none() || self.name(new).is_none()) {
                self.pair(index, index);
            }
        }
    }
}

/// Where each of `part` lies in `whole`, if `whole` is `part` with insertions.
fn subsequence(part: &[u64], whole: &[u64]) -> Option<Vec<usize>> {
    let mut rest = whole.iter().enumerate();
    part.iter().map(|wanted| Some(rest.find(|(_, hash)| *hash == wanted)?.0)).collect()
}

fn is_block(element: &Element<'_>) -> bool {
    element.marked.value.is_object() || element.marked.value.is_array()
}

fn content_hash(element: &Element<'_>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    // An unknown element is written as null, and is no more null than it is anything else.
    hasher.write_u8(u8::from(element.unknown.is_some_and(Value::is_true)));
    element.marked.value.hash(true, &mut hasher);
    hasher.finish()
}
