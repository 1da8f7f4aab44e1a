//! Pairs the blocks that neither content nor a name has paired, by the leaves they have in common.
//!
//! A few hundred are each compared with each. More than that are paired by the leaves that only
//! one block on either side has, which takes linear time.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::json::Value;

const MAX_COMPARISONS: usize = 300 * 300;

pub struct Block<'a> {
    /// Its place in its list.
    pub index: usize,
    pub value: Value<'a>,
    /// Two named blocks that are left over have different names, and are not each other.
    pub named: bool,
}

/// How many leaves two blocks share, whether the new one has others, and their positions. A block
/// whose values only go unknown has no others, so it wins a tie against one that is inserted.
type Candidate = (Reverse<usize>, bool, usize, usize);

/// The indexes, old and new, of each pair: those with the most in common first, ties in order.
pub fn pair(old: &[Block<'_>], new: &[Block<'_>]) -> Vec<(usize, usize)> {
    if old.is_empty() || new.is_empty() || old.iter().chain(new).all(|block| block.named) {
        return Vec::new();
    }
    let [old_leaves, new_leaves] =
        [old, new].map(|blocks| blocks.iter().map(|block| leaves(block.value)).collect::<Vec<_>>());
    let positions: Vec<(usize, usize)> = if old.len().saturating_mul(new.len()) <= MAX_COMPARISONS {
        (0..old.len()).flat_map(|o| (0..new.len()).map(move |n| (o, n))).collect()
    } else {
        sharing_a_rare_leaf(&old_leaves, &new_leaves)
    };
    let mut candidates: Vec<Candidate> = positions
        .into_iter()
        .filter(|&(o, n)| !(old[o].named && new[n].named))
        .map(|(o, n)| {
            let shared = in_common(&old_leaves[o], &new_leaves[n]);
            (Reverse(shared), shared < new_leaves[n].len(), o, n)
        })
        .filter(|&(Reverse(shared), ..)| shared > 0)
        .collect();
    candidates.sort_unstable();
    let (mut old_free, mut new_free) = (vec![true; old.len()], vec![true; new.len()]);
    let mut pairs = Vec::new();
    for (_, _, o, n) in candidates {
        if old_free[o] && new_free[n] {
            (old_free[o], new_free[n]) = (false, false);
            pairs.push((old[o].index, new[n].index));
        }
    }
    pairs
}

/// A hash of each leaf that is set, with the keys that lead to it, sorted.
fn leaves(block: Value<'_>) -> Vec<u64> {
    fn collect(value: Value<'_>, place: u64, leaves: &mut Vec<u64>) {
        let hasher = FixedState::default();
        if value.is_object() || value.is_array() {
            value
                .members()
                .for_each(|(key, member)| collect(member, hasher.hash_one((place, key)), leaves));
            value.elements().for_each(|element| collect(element, place, leaves));
        } else if !value.is_blank() {
            leaves.push(hasher.hash_one((place, value.kind())));
        }
    }
    let mut leaves = Vec::new();
    collect(block, 0, &mut leaves);
    leaves.sort_unstable();
    leaves
}

fn in_common<'a>(mut old: &'a [u64], mut new: &'a [u64]) -> usize {
    let mut shared = 0;
    if old.len() > new.len() {
        (old, new) = (new, old);
    }
    // One huge block may face a great many small ones, so it is searched and not read through.
    if new.len() > 16 * old.len() {
        for leaf in old {
            new = &new[new.partition_point(|other| other < leaf)..];
            if new.first() == Some(leaf) {
                (shared, new) = (shared + 1, &new[1..]);
            }
        }
        return shared;
    }
    while let (Some(a), Some(b)) = (old.first(), new.first()) {
        shared += usize::from(a == b);
        (old, new) = (&old[usize::from(a <= b)..], &new[usize::from(b <= a)..]);
    }
    shared
}

fn sharing_a_rare_leaf(old: &[Vec<u64>], new: &[Vec<u64>]) -> Vec<(usize, usize)> {
    // Each leaf's block, or `None` if it has several.
    let [old, new] = [old, new].map(|blocks| {
        let mut owners: HashMap<u64, Option<usize>> = HashMap::default();
        for (position, leaves) in blocks.iter().enumerate() {
            for &leaf in leaves {
                owners.entry(leaf).and_modify(|owner| *owner = None).or_insert(Some(position));
            }
        }
        owners
    });
    let pairs = old.iter().filter_map(|(leaf, &owner)| Some((owner?, (*new.get(leaf)?)?)));
    let mut pairs: Vec<(usize, usize)> = pairs.collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}
