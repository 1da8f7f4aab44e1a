//! Walks both sides of a change together, and lists the leaves that differ.

mod documents;
mod lists;

use super::attribute::{Attribute, Change, digest};
use super::sides::{Shape, Sides};
use crate::embedded::{Format, MAX_NESTING};
use crate::json::{Value, join};
use crate::mask::{Marked, Masked, Masker, Trail};

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// List every blank that became another.
    pub blanks: bool,
    /// Give each attribute the digests of its real values.
    pub digests: bool,
}

/// The attributes that differ, in the order of their keys. `root` is the path of the values
/// themselves. An `update` always has some.
pub fn diff(
    sides: Sides<'_>,
    root: &'static str,
    update: bool,
    masker: &Masker<'_>,
    options: Options,
) -> Vec<Attribute> {
    let (mut trail, mut attributes) =
        (Trail::new(root), Vec::with_capacity(if update { 8 } else { 32 }));
    let mut walk = Walk {
        masker,
        options,
        trail: &mut trail,
        attributes: &mut attributes,
        documents: 0,
        in_yaml: false,
    };
    let sides = Sides { unknown: sides.unknown.filter(|mask| mask.holds_true()), ..sides };
    walk.compare(sides, if root.is_empty() { Place::Resource } else { Place::Key });
    if update && walk.attributes.is_empty() {
        walk.push(Change::Invisible, Sides::default(), [Masked::NULL; 2], sides.is_hidden());
    }
    if !options.blanks && attributes.iter().any(|attribute| attribute.change != Change::Blank) {
        attributes
            .retain(|attribute| attribute.change != Change::Blank || attribute.forces_replacement);
    }
    attributes
}

/// Where a value lies, which decides whether it is news that a blank one appears or goes.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// The object of a resource itself.
    Resource,
    /// An attribute of a resource that is there before and after. To lack it is to have it null.
    Attribute,
    /// An attribute of a resource or a block that appears or goes. If blank, it was never set.
    Unset,
    /// A member of another object that appears or goes: a map, whose `""` somebody wrote.
    Entry,
    /// A member of an object that stays. That it appears or goes is always news.
    Key,
    /// Likewise, an element of a list.
    Element,
}

struct Walk<'w> {
    masker: &'w Masker<'w>,
    options: Options,
    trail: &'w mut Trail,
    attributes: &'w mut Vec<Attribute>,
    /// How many embedded documents deep the walk is.
    documents: usize,
    /// Readers of YAML tell `1.10` from `1.1`, so there a number is its spelling.
    in_yaml: bool,
}

impl Walk<'_> {
    fn compare(&mut self, sides: Sides<'_>, place: Place) {
        let hidden = sides.is_hidden() || self.trail.is_masked(self.masker);
        if sides.unknown.is_some_and(Value::is_true) {
            return self.report(Change::Unknown, sides, hidden);
        }
        match sides.shapes() {
            [Shape::Vacant, Shape::Vacant] => self.blanks(sides, place, hidden),
            _ if hidden => self.secrets(sides),
            [Shape::Scalar, Shape::Scalar] => self.scalars(sides),
            [Shape::Object, Shape::Object] => self.objects(sides, place),
            [Shape::List, Shape::List] => self.lists(sides),
            [Shape::Vacant, shape] | [shape, Shape::Vacant] if self.opens(sides, shape) => {
                if shape == Shape::Object { self.objects(sides, place) } else { self.lists(sides) }
            }
            _ => self.reshaped(sides, place),
        }
    }

    /// Whether a container that faces a vacancy is listed leaf by leaf. In a document a blank
    /// of another type is a value, which must be shown going.
    fn opens(&self, sides: Sides<'_>, shape: Shape) -> bool {
        let fits = |value: &Value<'_>| {
            if shape == Shape::Object { value.is_object() } else { value.is_array() }
        };
        shape != Shape::Scalar && (self.documents == 0 || sides.values().iter().flatten().all(fits))
    }

    /// Added, removed or modified, for two sides that are known to differ.
    fn presence(&self, sides: Sides<'_>) -> Change {
        let is_there = |value: Option<Value<'_>>| {
            value.is_some_and(|value| self.documents > 0 || !value.is_null())
        };
        match sides.values() {
            [None, _] => Change::Added,
            [_, None] if sides.unknown.is_none() => Change::Removed,
            [before, _] if !is_there(before) => Change::Added,
            [_, after] if !is_there(after) && sides.unknown.is_none() => Change::Removed,
            _ => Change::Modified,
        }
    }

    fn blanks(&mut self, sides: Sides<'_>, place: Place, hidden: bool) {
        let change = match sides.values() {
            [None, None] => return,
            [Some(before), Some(after)] if before.equals(after) => {
                return if hidden && !before.is_null() {
                    self.secrets(sides)
                };
            }
            [Some(_), Some(_)] if self.documents > 0 => Change::Modified,
            [Some(_), Some(_)] => Change::Blank,
            [Some(lone), None] | [None, Some(lone)] => match place {
                Place::Key | Place::Element => self.presence(sides),
                Place::Entry if lone.as_str().is_some() => self.presence(sides),
                _ if lone.is_null() || place == Place::Resource => return,
                _ if place == Place::Attribute || self.options.blanks => Change::Blank,
                _ => return,
            },
        };
        self.report(change, sides, hidden);
    }

    /// All that a mark covers is one attribute, whose real values say whether it changed.
    fn secrets(&mut self, sides: Sides<'_>) {
        match sides {
            Sides { before: Some(before), after: Some(after), unknown: None, .. }
                if before.value.equals(after.value) =>
            {
                if !before.is_declared_like(after) {
                    self.report(Change::Sensitivity, sides, true);
                }
            }
            _ => self.report(self.presence(sides), sides, true),
        }
    }

    fn scalars(&mut self, sides: Sides<'_>) {
        let [Some(before), Some(after)] = sides.values() else { return };
        if before.equals(after) && (!self.in_yaml || before.scalar_text() == after.scalar_text()) {
            return;
        }
        let texts = before.as_str().zip(after.as_str()).filter(|_| self.documents < MAX_NESTING);
        let opened = texts.and_then(|(before, after)| {
            Format::ALL
                .into_iter()
                .find_map(|format| self.documents(format, [before, after], sides))
        });
        if opened.is_none() {
            self.report(Change::Modified, sides, false);
        }
    }

    /// The sides are of different types, or one is a scalar and the other vacant.
    fn reshaped(&mut self, sides: Sides<'_>, place: Place) {
        if sides.shapes().contains(&Shape::Vacant) {
            self.report(self.presence(sides), sides, false);
        } else if sides.unknown.is_some() && !sides.holds_marks() {
            // Leaf by leaf, so that what is unknown can be told.
            self.compare(Sides { after: None, unknown: None, ..sides }, place);
            self.compare(Sides { before: None, ..sides }, place);
        } else {
            // A mark below one side cannot be placed on the other.
            self.report(
                Change::Modified,
                sides,
                sides.both().into_iter().flatten().any(Marked::is_marked_below),
            );
        }
    }

    fn objects(&mut self, sides: Sides<'_>, place: Place) {
        let [before, after] = sides.values();
        let stays = [before, after].iter().all(|side| side.is_some_and(Value::is_object));
        let inner = match place {
            Place::Resource if stays => Place::Attribute,
            _ if stays || self.documents > 0 => Place::Key,
            Place::Resource | Place::Element => Place::Unset,
            _ => Place::Entry,
        };
        let (listed, here) = (self.attributes.len(), self.trail.place());
        let lists_blanks = self.options.blanks;
        let is_quiet = |[before, after]: [Option<Value<'_>>; 2]| match (before, after) {
            (Some(before), Some(after)) => before.is_identical(after),
            // Most attributes of a block that comes or goes were never set.
            (lone, None) | (None, lone) => {
                inner == Place::Unset
                    && lone.is_none_or(|lone| lone.is_null() || lone.is_blank() && !lists_blanks)
            }
        };
        let holds_marks = sides.holds_marks();
        for (key, [before, after, unknown]) in join([before, after, sides.unknown]) {
            let unknown = unknown.filter(|mask| mask.holds_true());
            let is_quiet = unknown.is_none() && is_quiet([before, after]);
            if is_quiet && !holds_marks {
                continue;
            }
            let member = Sides {
                before: sides.before.zip(before).map(|(object, member)| object.child(member)),
                after: sides.after.zip(after).map(|(object, member)| object.child(member)),
                unknown,
                replace: sides.replace.and_then(|paths| paths.below_key(key)),
            };
            if !is_quiet || member.holds_marks() {
                self.trail.push_key(key, self.masker);
                self.compare(member, inner);
                self.trail.back_to(here);
            }
        }
        let all_blank =
            self.attributes[listed..].iter().all(|attribute| attribute.change == Change::Blank);
        if !stays && all_blank && place != Place::Resource {
            self.attributes.truncate(listed);
            self.report(self.presence(sides), sides, false);
        }
    }

    fn report(&mut self, change: Change, sides: Sides<'_>, hidden: bool) {
        let mut sensitive = hidden;
        let [before, after] = sides.both().map(|side| match side {
            None => Masked::NULL,
            Some(side) if hidden => self.masker.cover(side),
            Some(side) => {
                let (shown, holds_secrets) = self.masker.show(side);
                sensitive |= holds_secrets;
                shown
            }
        });
        let after = if change == Change::Unknown { Masked::UNKNOWN } else { after };
        self.push(change, sides, [before, after], sensitive);
    }

    fn push(
        &mut self,
        change: Change,
        sides: Sides<'_>,
        [before, after]: [Masked; 2],
        sensitive: bool,
    ) {
        let [old, new] = sides.values();
        let digests = if self.options.digests {
            [digest([old]), digest([new, sides.unknown])]
        } else {
            Default::default()
        };
        let (path, forces_replacement) = (self.trail.path(), sides.replace.is_some());
        self.attributes.push(Attribute {
            path,
            change,
            before,
            after,
            forces_replacement,
            sensitive,
            digests,
        });
    }
}
