//! Decides which element of an old list is which element of the new one.
//!
//! The JSON does not tell a set from a list, so position counts last: first equal content, then
//! names, then the most leaves in common. Time is near linear in the size of the lists.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use similar::DiffOp;

use super::edits::edits;
use super::labels::{Label, name_by};
use super::similar_blocks::{self, Block};
use crate::json::Value;

/// Past this many elements, repeated ones pair in order, with no search for a common subsequence.
const MAX_SUBSEQUENCE: usize = 500;

/// Members that say which block a block is, though paths do not name it by them.
#[rustfmt::skip]
const IDENTITY_KEYS: [&str; 24] = [
    "role", "path_pattern", "origin_id", "sid", "rule_id", "rule_name", "id", "identifier", "header", "header_name",
    "index_name", "attribute_name", "parameter_name", "container_name", "metric_name", "domain_name", "host",
    "hostname", "mount_path", "mountPath", "path", "principal_id", "object_id", "category",
];

/// A list whose elements can be had by their index, at four bytes for each.
#[derive(Default)]
pub struct List<'a> {
    elements: Option<(Value<'a>, Vec<u32>)>,
    /// Likewise, the list's part of `after_unknown`.
    unknown: Option<(Value<'a>, Vec<u32>)>,
}

impl<'a> List<'a> {
    pub fn new(list: Option<Value<'a>>, unknown: Option<Value<'a>>) -> List<'a> {
        let indexed = |list: Value<'a>| {
            let mut distances = Vec::with_capacity(list.width());
            distances
                .extend(list.elements().map(|it| (it.nodes().start - list.nodes().start) as u32));
            (list, distances)
        };
        List { elements: list.map(indexed), unknown: unknown.map(indexed) }
    }

    fn len(&self) -> usize {
        self.elements.as_ref().map_or(0, |(_, distances)| distances.len())
    }

    pub fn get(&self, index: usize) -> Option<Value<'a>> {
        let (list, distances) = self.elements.as_ref()?;
        Some(list.at(*distances.get(index)? as usize))
    }

    /// An element's part of `after_unknown`, if any of it is unknown.
    pub fn unknown(&self, index: usize) -> Option<Value<'a>> {
        let (list, distances) = self.unknown.as_ref()?;
        Some(list.at(*distances.get(index)? as usize)).filter(|mask| mask.holds_true())
    }

    fn is_unknown(&self, index: usize) -> bool {
        self.unknown(index).is_some_and(Value::is_true)
    }

    fn is_block(&self, index: usize) -> bool {
        self.get(index).is_some_and(|element| element.is_object() || element.is_array())
    }

    fn content_hash(&self, index: usize) -> u64 {
        let mut hasher = FixedState::default().build_hasher();
        // An unknown element is written as null, but must not pair with a real null.
        hasher.write_u8(u8::from(self.is_unknown(index)));
        self.get(index).into_iter().for_each(|element| element.hash(true, &mut hasher));
        hasher.finish()
    }
}

pub struct Pairing<'l, 'a> {
    old: &'l List<'a>,
    new: &'l List<'a>,
    label: Label,
    /// For each new element, the old one that it is.
    pub old_of: Vec<Option<usize>>,
    /// For each old element, whether it lives on.
    pub kept: Vec<bool>,
    /// The pairs, old and new, that content, a name or likeness made, if they have changed order.
    pub reordered: Vec<(usize, usize)>,
}

impl<'l, 'a> Pairing<'l, 'a> {
    pub fn new(old: &'l List<'a>, new: &'l List<'a>, label: Label) -> Pairing<'l, 'a> {
        let (old_of, kept) = (vec![None; new.len()], vec![false; old.len()]);
        let mut pairing = Pairing { old, new, label, old_of, kept, reordered: Vec::new() };
        if (old.len(), new.len()) == (1, 1) {
            pairing.pair(0, 0);
        } else if old.len() > 0 && new.len() > 0 {
            pairing.by_content();
            if pairing.kept.contains(&false) && pairing.old_of.contains(&None) {
                pairing.by_name();
                pairing.by_identity();
                pairing.by_likeness();
            }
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

    fn name(&self, list: &List<'a>, index: usize) -> Option<&'a str> {
        Some(self.label.name(list.get(index)?)?.1)
    }

    /// Two elements with different names are never each other.
    fn are_both_named(&self, old: usize, new: usize) -> bool {
        self.name(self.old, old).is_some() && self.name(self.new, new).is_some()
    }

    /// Every pair is compared afterwards, so hashes that collide cost tidiness, never a change.
    fn by_content(&mut self) {
        let (old, new) = (self.old, self.new);
        let same = |from: usize, to: usize| {
            old.get(from)
                .zip(new.get(to))
                .is_some_and(|(a, b)| a.is_identical(b) && !new.is_unknown(to))
                || old.content_hash(from) == new.content_hash(to)
        };
        // Of elements that repeat, those that keep their order should be the ones to pair.
        let shorter = old.len().min(new.len());
        let head = (0..shorter).take_while(|&index| same(index, index)).count();
        let tail = (1..=shorter - head)
            .take_while(|back| same(old.len() - back, new.len() - back))
            .count();
        (0..head).for_each(|index| self.pair(index, index));
        (1..=tail).for_each(|back| self.pair(old.len() - back, new.len() - back));
        if head + tail == shorter {
            return;
        }
        let hashes = [old, new].map(|list| {
            (head..list.len() - tail).map(|index| list.content_hash(index)).collect::<Vec<u64>>()
        });
        let [old_middle, new_middle] = &hashes;
        if (2..=MAX_SUBSEQUENCE).contains(&old_middle.len().max(new_middle.len())) {
            for operation in edits(old_middle, new_middle) {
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
            waiting.entry(old_middle[index - head]).or_default().push_back(index);
        }
        for index in self.left_new() {
            if let Some(twin) =
                waiting.get_mut(&new_middle[index - head]).and_then(VecDeque::pop_front)
            {
                self.pair(twin, index);
            }
        }
    }

    fn by_name(&mut self) {
        let named =
            self.left_old().into_iter().filter_map(|old| Some((self.name(self.old, old)?, old)));
        let named: HashMap<&str, usize> = named.collect();
        for new in self.left_new() {
            if let Some(&old) = self.name(self.new, new).and_then(|name| named.get(name)) {
                self.pair(old, new);
            }
        }
    }

    /// Pairs by the first of [`IDENTITY_KEYS`] that all blocks on both sides have, each with a value of its own.
    fn by_identity(&mut self) {
        let positions = |list: &List<'a>, key: &str| {
            let mut positions: HashMap<&str, usize> = HashMap::default();
            for index in 0..list.len() {
                positions
                    .insert(name_by(key, list.get(index)?)?.0, index)
                    .is_none()
                    .then_some(())?;
            }
            Some(positions)
        };
        let found = IDENTITY_KEYS
            .iter()
            .find_map(|key| Some((positions(self.old, key)?, positions(self.new, key)?)));
        let Some((old_positions, new_positions)) = found else { return };
        for (identity, new) in new_positions {
            if let Some(&old) = old_positions.get(identity)
                && !self.kept[old]
                && self.old_of[new].is_none()
                && !self.are_both_named(old, new)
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
        let blocks = |list: &List<'a>, left: Vec<usize>| -> Vec<Block<'a>> {
            let block = |index| {
                Some(Block {
                    index,
                    value: list.get(index)?,
                    named: self.name(list, index).is_some(),
                })
            };
            left.into_iter().filter(|&index| list.is_block(index)).filter_map(block).collect()
        };
        let (old, new) = (blocks(self.old, self.left_old()), blocks(self.new, self.left_new()));
        for (old, new) in similar_blocks::pair(&old, &new) {
            self.pair(old, new);
        }
    }

    /// What is left at one index on both sides was edited, unless the two have different names.
    fn by_index(&mut self) {
        for index in self.left_new() {
            let alike =
                self.old.is_block(index) == self.new.is_block(index) || self.new.is_unknown(index);
            if self.kept.get(index) == Some(&false) && alike && !self.are_both_named(index, index) {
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
