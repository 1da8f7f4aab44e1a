//! Walks one value, with the paths that a diff of it would have.

use super::pairing::Labels;
use crate::mask::{Marked, Masker, Trail};

/// Calls `visit` with each value below `root`, parents first. It does not open what is marked, and
/// says so: its last argument is whether the value's children come next.
pub fn descend(
    root: Marked<'_>,
    masker: &Masker<'_>,
    visit: &mut dyn FnMut(&Trail, Marked<'_>, bool),
) {
    let mut trail = Trail::new("");
    if root.is_hidden() {
        visit(&trail, root, false)
    } else {
        below(root, &mut trail, masker, visit)
    }
}

fn below(
    parent: Marked<'_>,
    trail: &mut Trail,
    masker: &Masker<'_>,
    visit: &mut dyn FnMut(&Trail, Marked<'_>, bool),
) {
    let here = trail.place();
    let mut enter = |trail: &mut Trail, child: Marked<'_>| {
        let opens = child.value.width() > 0 && !child.is_hidden();
        visit(trail, child, opens);
        if opens {
            below(child, trail, masker, visit);
        }
        trail.back_to(here);
    };
    for (key, member) in parent.value.members() {
        trail.push_key(key, masker);
        enter(trail, parent.child(member));
    }
    let labels = Labels::of(&[parent.elements()]);
    for (index, element) in parent.elements().enumerate() {
        match labels.name(element) {
            Some((key, name)) => trail.push_label(key, name, masker),
            None => trail.push_index(index),
        }
        enter(trail, element);
    }
}
