//! Hides on each side of a change what the other side hides, wherever the walk will pair the two.
//!
//! The walk would hide such a value by itself. Marking it beforehand hides its copies too.

use super::marked::Marked;
use super::marks::Marks;
use crate::json::join;
use crate::pairing::{List, Pairing};

pub fn share_marks(before: &mut Marks<'_>, after: &mut Marks<'_>) {
    let (Some(old), Some(new)) = (before.root(), after.root()) else { return };
    let mut nodes = [Vec::new(), Vec::new()];
    find([old, new], &mut nodes);
    before.hide_nodes(&nodes[0]);
    after.hide_nodes(&nodes[1]);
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
        let lists = sides.map(|list| List::new(Some(list.value), None));
        let pairing = Pairing::new(&lists[0], &lists[1], Marked::label_of(sides.map(Some)));
        for (twin, element) in pairing.old_of.into_iter().zip(new.elements()) {
            if let Some(twin) = twin.and_then(|twin| lists[0].get(twin)) {
                find([old.child(twin), element], nodes);
            }
        }
    } else {
        // Where the types differ, a mark below one side could be meant for any part of the other.
        for (side, (ours, theirs)) in [(old, new), (new, old)].into_iter().enumerate() {
            if theirs.is_hidden() || (theirs.is_marked_below() && !ours.value.is_blank()) {
                nodes[side].push(ours.value.nodes().start);
            }
        }
    }
}
