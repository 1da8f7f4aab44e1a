//! The part of the walk that goes on inside a pair of strings.

use super::{Place, Walk};
use crate::diff::attribute::Change;
use crate::diff::share::share_marks;
use crate::diff::sides::Sides;
use crate::embedded::Format;
use crate::json::Value;
use crate::mask::Marks;

impl Walk<'_> {
    /// Compares two strings as documents. `None` if they are not both in this format.
    pub(super) fn documents(
        &mut self,
        format: Format,
        [old, new]: [&str; 2],
        sides: Sides<'_>,
    ) -> Option<()> {
        let (listed, place) = (self.attributes.len(), self.trail.place());
        format.may_hold(new).then_some(())?;
        format.open(old, |before| {
            format.open(new, |after| {
                // A repeated key would hide the changes of its earlier value.
                let opens = |text, document| {
                    !repeats_a_key(document) && self.masker.may_open(text, document)
                };
                (opens(old, before) && opens(new, after)).then(|| {
                    self.trail.push_document(format);
                    self.inside([before, after], sides.replace.is_some());
                    self.trail.back_to(place);
                })
            })
        })?;
        if self.attributes.len() == listed {
            let same = format.is_only_respelled(old, new);
            self.report(if same { Change::Reformatted } else { Change::Modified }, sides, false);
        }
        Some(())
    }

    fn inside(&mut self, documents: [Value<'_>; 2], forces_replacement: bool) {
        let [mut before, mut after] = documents.map(|document| {
            let mut marks = Marks::of_document(document);
            marks.hide_matches(&self.masker.rules.paths, self.trail.as_str());
            marks
        });
        share_marks(&mut before, &mut after);
        let (masker, listed) = (self.masker.within(&[&before, &after]), self.attributes.len());
        let (trail, attributes) = (&mut *self.trail, &mut *self.attributes);
        Walk {
            masker: &masker,
            options: self.options,
            trail,
            attributes,
            documents: self.documents + 1,
        }
        .compare(
            Sides { before: before.root(), after: after.root(), ..Sides::default() },
            Place::Key,
        );
        for attribute in &mut self.attributes[listed..] {
            attribute.forces_replacement = forces_replacement;
        }
    }
}

fn repeats_a_key(document: Value<'_>) -> bool {
    document.descendants().any(|value| value.is_object() && value.members().count() < value.width())
}
