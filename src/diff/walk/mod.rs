//! Walks both sides of a change together, and lists the leaves that differ.

mod documents;
mod lists;

use std::cmp::Ordering;

use super::context::{ChangeContext, unchanged_members};
use super::digest::digest;
use super::sides::{Shape, Sides};
use super::sink::{Change, Difference, Sink};
use crate::embedded::{EmbeddedFormat, MAX_NESTING};
use crate::json::{Value, join, order};
use crate::secrets::{Marked, Masker, Printable, Trail};

#[derive(Clone, Copy, Default)]
pub struct DiffOptions {
    /// List every blank that became another.
    pub blanks: bool,
    /// Give each attribute the digests of its real values.
    pub digests: bool,
    /// Tell the sink what stays the same in each list element that changes.
    pub contexts: bool,
}

/// Tells `sink` the attributes that differ, in the order of their keys. `root` is the path of the
/// values themselves. An `update` always has some.
pub fn diff(
    sides: Sides<'_>,
    root: &'static str,
    update: bool,
    masker: &Masker<'_>,
    options: DiffOptions,
    sink: &mut impl Sink,
) {
    let (trail, tally) = (&mut Trail::new(root), &mut Tally::default());
    let mut walk =
        Walk { masker, options, trail, sink, tally, omits_blanks: !options.blanks, document: None };
    let sides = Sides { unknown: sides.unknown.filter(|mask| mask.holds_true()), ..sides };
    let place = if root.is_empty() { Place::Resource } else { Place::Key };
    walk.compare(sides, place);
    if walk.tally.changes == 0 && walk.tally.omitted_blanks > 0 {
        // Nothing but blanks changed, so they are listed after all.
        walk.sink.truncate(0);
        walk.omits_blanks = false;
        walk.compare(sides, place);
    }
    if update && walk.sink.count() == 0 {
        walk.push(Change::Invisible, Sides::default(), [Printable::NULL; 2], sides.is_hidden());
    }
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

#[derive(Default)]
struct Tally {
    /// How many differences were found that are more than blank.
    changes: usize,
    omitted_blanks: usize,
}

/// The embedded document that a walk is in.
#[derive(Clone, Copy)]
struct Embedding {
    format: EmbeddedFormat,
    /// How many documents deep it is, from 1.
    depth: usize,
    /// Whether a change to the string that holds it forces replacement.
    forces_replacement: bool,
}

struct Walk<'w, S> {
    masker: &'w Masker<'w>,
    options: DiffOptions,
    trail: &'w mut Trail,
    sink: &'w mut S,
    tally: &'w mut Tally,
    /// A blank is listed only if it forces replacement.
    omits_blanks: bool,
    document: Option<Embedding>,
}

impl<S: Sink> Walk<'_, S> {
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
        shape != Shape::Scalar
            && (self.document.is_none() || sides.values().iter().flatten().all(fits))
    }

    /// Added, removed or modified, for two sides that are known to differ.
    fn presence(&self, sides: Sides<'_>) -> Change {
        let is_there = |value: Option<Value<'_>>| {
            value.is_some_and(|value| self.document.is_some() || !value.is_null())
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
            [Some(_), Some(_)] if self.document.is_some() => Change::Modified,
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
        // Readers of YAML tell `1.10` from `1.1`, so there a number is its spelling.
        let in_yaml = self.document.is_some_and(|document| document.format == EmbeddedFormat::Yaml);
        if before.equals(after) && (!in_yaml || before.scalar_text() == after.scalar_text()) {
            return;
        }
        let texts = before
            .as_str()
            .zip(after.as_str())
            .filter(|_| self.document.is_none_or(|document| document.depth < MAX_NESTING));
        let opened = texts.and_then(|(before, after)| {
            EmbeddedFormat::ALL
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
            _ if stays || self.document.is_some() => Place::Key,
            Place::Resource | Place::Element => Place::Unset,
            _ => Place::Entry,
        };
        let (listed, changes) = (self.sink.count(), self.tally.changes);
        let is_simple = !sides.holds_marks()
            && self.masker.policy.paths.is_empty()
            && sides.replace.is_none()
            && !self.options.digests
            && !self.masker.policy.is_plain
            && inner != Place::Attribute;
        let has_members = |side: &Marked<'_>| side.value.width() > 0;
        match (sides.before.filter(has_members), sides.after) {
            (None, Some(after)) if is_simple => self.new_members(after, sides.unknown, inner),
            (Some(before), after)
                if is_simple && sides.unknown.is_none() && after.filter(has_members).is_none() =>
            {
                self.old_members(before, inner)
            }
            _ => self.members(sides, inner),
        }
        if !stays && self.tally.changes == changes && place != Place::Resource {
            self.sink.truncate(listed);
            self.report(self.presence(sides), sides, false);
        }
    }

    #[inline(never)]
    fn members(&mut self, sides: Sides<'_>, place: Place) {
        let ([before, after], holds_marks) = (sides.values(), sides.holds_marks());
        for (key, [before, after, unknown]) in join([before, after, sides.unknown]) {
            let unknown = unknown.filter(|mask| mask.holds_true());
            let is_quiet = unknown.is_none()
                && match (before, after) {
                    (Some(before), Some(after)) => before.is_identical(after),
                    (lone, None) | (None, lone) => {
                        lone.is_none_or(|lone| self.was_never_set(lone, place))
                    }
                };
            if is_quiet && !holds_marks {
                continue;
            }
            let member = sides.member(key, [before, after, unknown]);
            if !is_quiet || member.holds_marks() {
                self.enter(key, member, place);
            }
        }
    }

    /// [`Walk::members`] for an object that has no old side and no marks, as in nearly every create.
    #[inline(never)]
    fn new_members(&mut self, object: Marked<'_>, unknown: Option<Value<'_>>, place: Place) {
        let sides = Sides { after: Some(object), ..Sides::default() };
        let mut masks = unknown.map(Value::members);
        let mut next_mask = || masks.as_mut()?.find(|(_, mask)| mask.holds_true());
        let (mut members, mut mask) = (object.value.members(), next_mask());
        loop {
            let member = members.next();
            // An unknown member is missing from the object, so its mask may come first.
            let mut own_mask = None;
            while let Some((key, unknown)) = mask {
                match member.map_or(Ordering::Less, |(name, _)| order(key, name)) {
                    Ordering::Greater => break,
                    Ordering::Equal => own_mask = Some(unknown),
                    Ordering::Less if unknown.is_true() => {
                        self.leaf(key, Change::Unknown, [Printable::NULL, Printable::UNKNOWN])
                    }
                    Ordering::Less => {
                        self.enter(key, sides.member(key, [None, None, Some(unknown)]), place)
                    }
                }
                mask = next_mask();
            }
            let Some((key, value)) = member else { return };
            if own_mask.is_none() && self.was_never_set(value, place) {
                continue;
            } else if own_mask.is_none() && value.width() == 0 && !value.is_blank() {
                self.leaf(
                    key,
                    Change::Added,
                    [Printable::NULL, self.masker.show(object.child(value))],
                );
            } else {
                self.enter(key, sides.member(key, [None, Some(value), own_mask]), place);
            }
        }
    }

    /// Reports the members of an object that has no new side, as in a delete. With nothing to pair
    /// them with, each scalar is a removal and needs no comparison.
    #[inline(never)]
    fn old_members(&mut self, object: Marked<'_>, place: Place) {
        for (key, value) in object.value.members() {
            let before = object.child(value);
            if value.width() == 0 && !value.is_blank() {
                self.leaf(key, Change::Removed, [self.masker.show(before), Printable::NULL]);
            } else if !self.was_never_set(value, place) {
                self.enter(key, Sides { before: Some(before), ..Sides::default() }, place);
            }
        }
    }

    #[inline(always)]
    fn leaf(&mut self, key: &str, change: Change, values: [Printable<'_>; 2]) {
        let here = self.trail.place();
        let path = match self.trail.with_bare_key(key, self.masker) {
            Some(path) => path,
            None => {
                self.trail.push_key(key, self.masker);
                self.trail.whole()
            }
        };
        self.tally.changes += 1;
        let forces_replacement = self.document.is_some_and(|it| it.forces_replacement);
        let digests = Default::default();
        self.sink.push(&Difference {
            path,
            change,
            values,
            forces_replacement,
            hidden: false,
            withheld: false,
            digests,
        });
        self.trail.back_to(here);
    }

    /// Most attributes of a block that comes or goes are blank, because nobody set them.
    #[inline(always)]
    fn was_never_set(&self, value: Value<'_>, place: Place) -> bool {
        place == Place::Unset && (value.is_null() || value.is_blank() && !self.options.blanks)
    }

    #[inline(never)]
    fn enter(&mut self, key: &str, member: Sides<'_>, place: Place) {
        let here = self.trail.place();
        let listed = self.sink.count();
        self.trail.push_key(key, self.masker);
        self.compare(member, place);
        // A policy with one statement may have it in place of the list.
        if self.options.contexts && key == "Statement" {
            self.leave_element(member, listed, true);
        }
        self.trail.back_to(here);
    }

    /// Gives the sink the context of an element, whose differences are those from `listed` on.
    fn leave_element(&mut self, element: Sides<'_>, listed: usize, is_identified: bool) {
        let stays = element.values().iter().all(|side| side.is_some_and(Value::is_object));
        if stays && self.sink.count() > listed && !self.trail.is_masked(self.masker) {
            self.sink.leave_element(ChangeContext {
                path: self.trail.text().into_owned(),
                attributes: listed..self.sink.count(),
                members: unchanged_members(element, self.masker, |_| true),
                is_identified,
            });
        }
    }

    fn report(&mut self, change: Change, sides: Sides<'_>, hidden: bool) {
        let masker = self.masker;
        let show = |side| match side {
            None => Printable::NULL,
            Some(side) if hidden => masker.cover(side),
            Some(side) => masker.show(side),
        };
        let after = if change == Change::Unknown { Printable::UNKNOWN } else { show(sides.after) };
        self.push(change, sides, [show(sides.before), after], hidden);
    }

    #[inline(always)]
    fn push(&mut self, change: Change, sides: Sides<'_>, values: [Printable<'_>; 2], hidden: bool) {
        let forces_replacement =
            self.document.map_or(sides.replace.is_some(), |it| it.forces_replacement);
        if change != Change::Blank {
            self.tally.changes += 1;
        } else if self.omits_blanks && !forces_replacement {
            self.tally.omitted_blanks += 1;
            return;
        }
        let digests = self.options.digests.then(|| {
            let [old, new] = sides.values();
            [digest([old]), digest([new, sides.unknown])]
        });
        let (path, digests) = (self.trail.whole(), digests.unwrap_or_default());
        let withheld = hidden && sides.is_withheld();
        self.sink.push(&Difference {
            path,
            change,
            values,
            forces_replacement,
            hidden,
            withheld,
            digests,
        });
    }
}
