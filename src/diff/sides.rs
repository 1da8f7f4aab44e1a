//! The two sides of a change at one path.

use crate::json::Value;
use crate::path::PathTree;
use crate::schema::Type;
use crate::secrets::Marked;

/// What both sides hold at one path.
#[derive(Clone, Copy, Default)]
pub struct Sides<'a> {
    pub before: Option<Marked<'a>>,
    pub after: Option<Marked<'a>>,
    /// The part of `after_unknown` for this path.
    pub unknown: Option<Value<'a>>,
    /// Present if a change here forces replacement.
    pub replace: Option<&'a PathTree<'a>>,
    /// The type here, if `--schema` has the resource's.
    pub schema: Option<&'a Type>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Missing or blank.
    Vacant,
    Scalar,
    Object,
    List,
}

impl Shape {
    #[inline(always)]
    fn of(value: Option<Value<'_>>) -> Shape {
        match value {
            Some(value) if value.is_blank() => Shape::Vacant,
            Some(value) if value.is_object() => Shape::Object,
            Some(value) if value.is_array() => Shape::List,
            Some(_) => Shape::Scalar,
            None => Shape::Vacant,
        }
    }
}

impl<'a> Sides<'a> {
    pub(super) fn both(self) -> [Option<Marked<'a>>; 2] {
        [self.before, self.after]
    }

    #[inline(always)]
    pub(super) fn values(self) -> [Option<Value<'a>>; 2] {
        [self.before.map(|it| it.value), self.after.map(|it| it.value)]
    }

    /// The sides at `key`, given what `before`, `after` and `unknown` hold there.
    #[inline(always)]
    pub(super) fn member(
        self,
        key: &str,
        [before, after, unknown]: [Option<Value<'a>>; 3],
    ) -> Sides<'a> {
        Sides {
            before: self.before.zip(before).map(|(object, member)| object.child(member)),
            after: self.after.zip(after).map(|(object, member)| object.child(member)),
            unknown,
            replace: self.replace.and_then(|paths| paths.below_key(key)),
            // Only the order of a list that stays depends on its type, so no other member is looked up.
            schema: self
                .schema
                .filter(|_| {
                    [before, after].iter().all(|it| it.is_some_and(Value::holds_a_long_array))
                })
                .and_then(|object| object.member(key)),
        }
    }

    /// An unknown member is missing from `after`, so only the mask shows that its object is there.
    #[inline]
    pub(super) fn shapes(self) -> [Shape; 2] {
        let [before, after] = self.values();
        let (before, after) = (Shape::of(before), Shape::of(after));
        [before, if after == Shape::Vacant { Shape::of(self.unknown) } else { after }]
    }

    pub(super) fn is_hidden(self) -> bool {
        self.both().iter().flatten().any(|side| side.is_hidden())
    }

    /// Whether it is hidden, and only because its marks may be missing.
    pub(super) fn is_withheld(self) -> bool {
        self.is_hidden()
            && self.both().iter().flatten().all(|it| it.is_withheld() || !it.is_hidden())
    }

    pub(super) fn holds_marks(self) -> bool {
        self.both().iter().flatten().any(|side| side.holds_marks())
    }

    /// A quick test that spares most of a resource the walk.
    #[inline]
    pub(super) fn is_plainly_unchanged(self) -> bool {
        matches!(self, Sides { before: Some(before), after: Some(after), unknown: None, .. }
            if before.value.is_identical(after.value) && !self.holds_marks())
    }
}
