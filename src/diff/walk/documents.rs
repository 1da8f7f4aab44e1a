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
        // A script may happen to parse as YAML, but its lines and their order are what count.
        let is_script =
            format == Format::Yaml && [old, new].iter().any(|text| text.starts_with("#!"));
        (format.may_hold(new) && !is_script).then_some(())?;
        let listed = self.attributes.len();
        self.open(format, format, [old, new], sides)?;
        let leaves = self.attributes.len();
        let spelling = format.compare_spelling(old, new);
        let mut differs = spelling.frame_differs;
        if let Some([old, new]) = &spelling.requoted {
            // The same walk again, with quotes that matter as part of the values.
            let first_walk = self.attributes.split_off(listed);
            let opened = self.open(Format::Json, format, [old, new], sides).is_some();
            if !opened || first_walk.is_empty() {
                differs |= !opened || self.attributes.len() > listed;
                self.attributes.truncate(listed);
                self.attributes.extend(first_walk);
            }
        }
        if differs || leaves == listed {
            let change = if differs || spelling.is_doubtful {
                Change::Modified
            } else {
                Change::Reformatted
            };
            self.report(change, sides, false);
        }
        Some(())
    }

    /// Walks two texts that are in the format `written`, under the step of the format `named`.
    fn open(
        &mut self,
        written: Format,
        named: Format,
        [old, new]: [&str; 2],
        sides: Sides<'_>,
    ) -> Option<()> {
        let place = self.trail.place();
        written.open(old, |before| {
            written.open(new, |after| {
                // A repeated key would hide the changes of its earlier value.
                let opens = |text, document| {
                    !repeats_a_key(document) && self.masker.may_open(text, document)
                };
                (opens(old, before) && opens(new, after)).then(|| {
                    self.trail.push_document(named);
                    self.inside([before, after], named, sides.replace.is_some());
                    self.trail.back_to(place);
                })
            })
        })
    }

    fn inside(&mut self, documents: [Value<'_>; 2], format: Format, forces_replacement: bool) {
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
            in_yaml: format == Format::Yaml,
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
