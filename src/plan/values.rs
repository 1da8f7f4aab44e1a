//! The typed form of an entry's values, whichever section and whichever form of plan they come from.

use super::entry::EntryKind;
use super::envelope::{EntryMembers, Member};
use super::reading::PlanReading;
use crate::engine::Origin;
use crate::json::{Document, Value};
use crate::schema::Type;
use crate::secrets::{Masker, Side, Subject};

/// The two sides of a change, each with its marks, and what is unknown. A lone object is the second side.
#[derive(Clone, Copy)]
pub struct ChangeValues<'a> {
    pub subject: Subject<'a>,
    pub sides: [Side<'a>; 2],
    /// `after_unknown`, if any of it is true.
    pub unknown: Option<Value<'a>>,
    pub replace_paths: Option<Value<'a>>,
    /// Terraform has given its marks, so that names need not tell what is secret.
    pub has_marks: bool,
    /// The resource's type, if `--schema` has it.
    pub schema: Option<&'a Type>,
}

impl<'a> ChangeValues<'a> {
    /// The values of a decoded entry, unless it is of a kind that has none.
    pub fn of_entry(
        kind: &'a EntryKind,
        entry: Value<'a>,
        reading: &'a PlanReading<'_>,
    ) -> Option<(ChangeValues<'a>, EntryMembers<'a>)> {
        let members = EntryMembers::of(entry, kind.level()?);
        let [provider, names @ ..] = [Member::Provider, Member::Mode, Member::Type]
            .map(|it| members.text(it).unwrap_or_default());
        Some((
            ChangeValues::new(
                kind,
                Some(provider),
                names,
                &members,
                |it| members.get(it).is_some(),
                reading,
            ),
            members,
        ))
    }

    /// `has` says whether the entry has a member, though a mask that marks nothing may not have been parsed.
    /// Without a `provider` the schema is not looked up.
    pub(super) fn new(
        kind: &'a EntryKind,
        provider: Option<&str>,
        [mode, resource_type]: [&'a str; 2],
        members: &EntryMembers<'a>,
        has: impl Fn(Member) -> bool,
        reading: &'a PlanReading<'_>,
    ) -> ChangeValues<'a> {
        let mask = |member| members.get(member).filter(|mask| mask.holds_true());
        let side = |value, marks, withheld| Side {
            value: members.get(value),
            mask: mask(marks),
            withheld: mask(withheld),
            ..Side::default()
        };
        let (mode, has_marks) = match kind {
            EntryKind::Change(_) | EntryKind::OutputChange(_) => {
                (mode, has(Member::BeforeMask) && has(Member::AfterMask))
            }
            // OpenTofu leaves a data source unmarked, and no change tells of one.
            EntryKind::PlannedObject | EntryKind::PriorObject => {
                (mode, mode != "data" && has(Member::AfterMask))
            }
            EntryKind::Output(_) => (mode, true),
            _ => ("action", false),
        };
        ChangeValues {
            subject: kind.output_name().map_or(Subject::Resource(resource_type), Subject::Output),
            sides: [
                side(Member::Before, Member::BeforeMask, Member::BeforeWithheld),
                side(Member::After, Member::AfterMask, Member::AfterWithheld),
            ],
            unknown: mask(Member::Unknown),
            replace_paths: members.get(Member::ReplacePaths),
            has_marks,
            schema: provider
                .filter(|_| !resource_type.is_empty())
                .and_then(|provider| reading.schemas.get(provider, mode, resource_type)),
        }
    }

    /// Gives `take` the masker of these values, and the values with their schema's marks added.
    pub fn with_masker<T>(
        self,
        origin: &Origin,
        reading: &PlanReading<'_>,
        take: impl for<'m> FnOnce(Masker<'m>, ChangeValues<'m>) -> T,
    ) -> T {
        // A saved plan's entries got their schema's marks as they were decoded.
        let schema = self.schema.filter(|it| origin.saved.is_none() && it.holds_sensitive());
        let added;
        let mut values: ChangeValues<'_> = self;
        if let Some(schema) = schema {
            added = self.sides.map(|side| schema.add_marks(side.value?, side.mask));
            for (side, added) in values.sides.iter_mut().zip(&added) {
                side.mask = added.as_ref().map(Document::root).or(side.mask);
            }
        }
        take(Masker::new(&reading.policy, values.subject, values.sides, values.has_marks), values)
    }
}
