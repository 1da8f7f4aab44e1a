//! The part of the walk that goes through a pair of lists.

use super::{Place, Walk};
use crate::diff::attribute::Change;
use crate::diff::pairing::{Element, Pairing};
use crate::diff::sides::Sides;
use crate::mask::Masked;

impl Walk<'_> {
    pub(super) fn lists(&mut self, sides: Sides<'_>) {
        let old = Element::all(sides.before, None);
        let new = Element::all(sides.after, sides.unknown);
        if new.is_empty() && sides.unknown.is_some() {
            return self.report(Change::Unknown, sides, false);
        }
        let pairing = Pairing::new(&old, &new);
        if !pairing.reordered.is_empty() {
            self.reordered(sides, &pairing, [&old, &new]);
        }
        // As in a text diff, what is removed comes where it stood, ahead of what is added there.
        let mut removed = (0..old.len()).filter(|&index| !pairing.kept[index]).peekable();
        let mut reached = 0;
        let mut order = Vec::with_capacity(old.len().max(new.len()));
        for (index, &twin) in pairing.old_of.iter().enumerate() {
            reached = twin.unwrap_or(reached);
            while let Some(gone) =
                removed.next_if(|&gone| gone <= reached + usize::from(twin.is_none()))
            {
                order.push([Some(gone), None]);
                reached = reached.max(gone);
            }
            order.push([twin, Some(index)]);
        }
        let here = self.trail.place();
        for [from, to] in order.into_iter().chain(removed.map(|gone| [Some(gone), None])) {
            let element = Sides {
                before: from.map(|index| old[index].marked),
                after: to.map(|index| new[index].marked),
                unknown: to.and_then(|index| new[index].unknown),
                // A provider may mean an element's new position or its old one.
                replace: [to, from]
                    .into_iter()
                    .find_map(|index| sides.replace?.below_index(index?)),
            };
            if element.is_plainly_unchanged() {
                continue;
            }
            let mut names =
                element.both().into_iter().flatten().map(|side| pairing.labels.name(side));
            match names.next().flatten().filter(|&first| names.all(|name| name == Some(first))) {
                Some((key, name)) => self.trail.push_label(key, name, self.masker),
                None => self.trail.push_index(to.or(from).unwrap_or_default()),
            }
            self.compare(element, Place::Element);
            self.trail.back_to(here);
        }
    }

    fn reordered(
        &mut self,
        sides: Sides<'_>,
        pairing: &Pairing<'_, '_>,
        [old, new]: [&[Element<'_>]; 2],
    ) {
        let mut sensitive = false;
        let mut label = |&(from, to): &(usize, usize)| {
            let element = old[from].marked;
            let (label, hidden) = if element.value.is_object() || element.value.is_array() {
                let name = pairing.labels.label(element);
                name.map_or((Masked::index(from), false), |(_, name)| self.masker.show(name))
            } else if new[to].marked.holds_marks() {
                (self.masker.cover(element), true)
            } else {
                self.masker.show(element)
            };
            sensitive |= hidden;
            label
        };
        let mut old_order = pairing.reordered.clone();
        old_order.sort_unstable();
        let orders = [&old_order, &pairing.reordered];
        let mut labels = orders.map(|order| Masked::list(order.iter().map(&mut label)));
        // Hidden labels all read alike, and the old positions never do.
        if labels[0] == labels[1] {
            labels = orders
                .map(|order| Masked::list(order.iter().map(|&(from, _)| Masked::index(from))));
        }
        self.push(Change::Reordered, sides, labels, sensitive);
    }
}
