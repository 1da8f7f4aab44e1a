//! Hides on each side of a change what the other side hides, wherever the walk will pair the two.
//!
//! The walk would hide such a value by itself. Marking it beforehand hides its copies too.

use std::ops::Range;

use super::marked::Marked;
use super::marks::Marks;
use crate::json::{Value, join};
use crate::pairing::{List, Pairing};

pub fn share_marks(before: &mut Marks<'_>, after: &mut Marks<'_>) {
    let (Some(old), Some(new)) = (before.root(), after.root()) else { return };
    let mut nodes = [Vec::new(), Vec::new()];
    find([old, new], &mut nodes);
    before.hide_nodes(&nodes[0]);
    after.hide_nodes(&nodes[1]);
}

/// Hides the old values that `mask` marks though the new side lacks them, as it does an unknown one.
/// Their elements may have moved, so the mask's own positions do not find them.
pub fn follow_moves(before: &mut Marks<'_>, after: &Marks<'_>, mask: Option<Value<'_>>) {
    let (Some(old), Some(new), Some(mask)) = (before.root(), after.root(), mask) else { return };
    let mut nodes = Vec::new();
    find_lacking([old, new], mask, &mut nodes);
    before.hide_nodes(&nodes);
}

fn find_lacking(sides @ [old, new]: [Marked<'_>; 2], mask: Value<'_>, nodes: &mut Vec<usize>) {
    if mask.width() == 0 || old.value.width() == 0 || !mask.holds_true() {
        return;
    }
    if mask.is_array() {
        for (pair, mask) in twins(sides).into_iter().zip(mask.elements()) {
            pair.into_iter().for_each(|pair| find_lacking(pair, mask, nodes));
        }
        return;
    }
    for (_, members) in join([Some(old.value), Some(new.value), Some(mask)]) {
        match members {
            [Some(before), Some(after), Some(mask)] => {
                find_lacking([old.child(before), new.child(after)], mask, nodes)
            }
            [Some(before), None, Some(mask)] if mask.is_true() => nodes.push(before.nodes().start),
            _ => {}
        }
    }
}

/// Drops the marks, so that the diff goes on inside the secrets. Those on a value that stays as it
/// is are kept, since to gain or lose one is its only change.
pub fn open_secrets(before: &mut Marks<'_>, after: &mut Marks<'_>) {
    let mut kept = [Vec::new(), Vec::new()];
    if let (Some(old), Some(new)) = (before.root(), after.root()) {
        find_unchanged([old, new], &mut kept);
    }
    before.keep_only(&kept[0]);
    after.keep_only(&kept[1]);
}

fn find_unchanged(sides @ [old, new]: [Marked<'_>; 2], kept: &mut [Vec<Range<usize>>; 2]) {
    if !old.holds_marks() && !new.holds_marks() {
        return;
    }
    if old.value.equals(new.value) {
        kept[0].push(old.value.nodes());
        return kept[1].push(new.value.nodes());
    }
    for (_, members) in join([Some(old.value), Some(new.value)]) {
        if let [Some(before), Some(after)] = members {
            find_unchanged([old.child(before), new.child(after)], kept);
        }
    }
    twins(sides).into_iter().flatten().for_each(|pair| find_unchanged(pair, kept));
}

/// For each element of the new list, its old self and itself.
fn twins<'a>(sides @ [old, new]: [Marked<'a>; 2]) -> Vec<Option<[Marked<'a>; 2]>> {
    let lists = sides.map(|list| List::new(Some(list.value), None));
    let pairing = Pairing::new(&lists[0], &lists[1], Marked::label_of(sides.map(Some)));
    let pair =
        |(twin, element): (Option<usize>, _)| Some([old.child(lists[0].get(twin?)?), element]);
    pairing.old_of.into_iter().zip(new.elements()).map(pair).collect()
}

fn find(sides @ [old, new]: [Marked<'_>; 2], nodes: &mut [Vec<usize>; 2]) {
    if !old.holds_marks() && !new.holds_marks() {
        return;
    }
    let is_open = !old.is_hidden() && !new.is_hidden();
    if is_open && old.value.is_object() && new.value.is_object() {
        for (_, members) in join([Some(old.value), Some(new.value)]) {
            if let [Some(before), Some(after)] = members {
                find([old.child(before), new.child(after)], nodes);
            }
        }
    } else if is_open && old.value.is_array() && new.value.is_array() {
        twins(sides).into_iter().flatten().for_each(|pair| find(pair, nodes));
    } else {
        // Where the types differ, a mark below one side could be meant for any part of the other.
        for (side, (ours, theirs)) in [(old, new), (new, old)].into_iter().enumerate() {
            if theirs.is_hidden() || (theirs.is_marked_below() && !ours.value.is_blank()) {
                nodes[side].push(ours.value.nodes().start);
            }
        }
    }
}
