//! Parses those members of a JSON entry that a tool needs.

use std::cell::RefCell;

use super::envelope::{EntryMembers, Member};
use super::json_entry::{JsonEntry, MARKS, holds_true};
use super::reading::PlanReading;
use super::values::ChangeValues;
use crate::error::Result;
use crate::json::{Document, Parser, Value, check_width, without_common_members};
use crate::row::ResourceChange;

/// The members that are parsed, each by a parser of its own.
#[rustfmt::skip]
const PARSED: [Member; 11] = [
    Member::Unknown, Member::BeforeMask, Member::AfterMask, Member::BeforeWithheld, Member::AfterWithheld,
    Member::ReplacePaths, Member::Importing, Member::BeforeIdentity, Member::Trigger, Member::Before, Member::After,
];
/// The first members are masks. Few hold a `true`, and the others need no parsing.
const MASKS: usize = 5;

/// How much of an entry's two sides to parse.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// The old side is left out if it is the new one over again, as in a no-op.
    Distinct,
    /// The attributes that are equal on both sides are left out, if the entry has no secret.
    Differences,
}

#[derive(Default)]
struct Parsers {
    /// Boxed, since they are large and are moved for every entry.
    members: Box<[Parser; PARSED.len()]>,
    trimmed: [String; 2],
}

impl JsonEntry<'_> {
    /// Only such a change is matched by the identity of its object.
    fn destroys_or_imports(&self) -> bool {
        self.member(Member::Importing).is_some()
            || self.member(Member::Actions).is_some_and(|actions| actions.contains("delete"))
    }

    /// Parses the entry's values, and gives them to `take`.
    pub fn with_values<T>(
        &self,
        extent: Extent,
        reading: &PlanReading<'_>,
        take: impl FnOnce(ChangeValues<'_>, &EntryMembers<'_>) -> Result<T>,
    ) -> Result<T> {
        // A search on demand parses other entries while one is in use.
        thread_local!(static IDLE: RefCell<Vec<Parsers>> = RefCell::default());
        let mut parsers = IDLE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let extent = if reading.policy.is_plain { Extent::Whole } else { extent };
        let result = self.parse(&mut parsers, extent, reading, take);
        IDLE.with_borrow_mut(|idle| idle.push(parsers));
        result
    }

    fn parse<T>(
        &self,
        Parsers { members: parsers, trimmed }: &mut Parsers,
        extent: Extent,
        reading: &PlanReading<'_>,
        take: impl FnOnce(ChangeValues<'_>, &EntryMembers<'_>) -> Result<T>,
    ) -> Result<T> {
        check_width(self.json.as_bytes())?;
        let [others @ .., old_parser, new_parser] = &mut **parsers;
        let mut documents: [Option<Document<'_>>; PARSED.len()] = [const { None }; _];
        for (slot, parser) in others.iter_mut().enumerate() {
            if self.envelope.has(PARSED[slot])
                && !(self.lacks_secrets && MARKS.contains(&PARSED[slot]))
                && (PARSED[slot] != Member::BeforeIdentity
                    || reading.needs.identities && self.destroys_or_imports())
                && let Some((json, offset)) = self.envelope.json(self.json, PARSED[slot])
                && (slot >= MASKS || holds_true(json.as_bytes()))
            {
                documents[slot] = Some(parser.parse_text(json).map_err(|error| error.at(offset))?);
            }
        }
        let mut sides = [Member::Before, Member::After].map(|it| self.envelope.json(self.json, it));
        let mut lacks_signs = self.lacks_secrets;
        match (extent, sides) {
            (Extent::Distinct, _)
                if self.has_equal([Member::Before, Member::After])
                    && self.has_equal([Member::BeforeMask, Member::AfterMask]) =>
            {
                (sides[0], documents[1]) = (None, None)
            }
            (Extent::Differences, [Some(old), Some(new)])
                if lacks_signs || !self.may_hold_secret(reading) =>
            {
                let masks = documents[0].iter().flat_map(|it| it.root().written_members());
                let unknown =
                    Vec::from_iter(masks.filter(|(_, mask)| mask.holds_true()).map(|it| it.0));
                let keeps = |key: &[u8]| {
                    let is_it = |name: &&str| name.as_bytes() == key;
                    ResourceChange::KNOWN_AS.iter().any(is_it) || unknown.iter().any(is_it)
                };
                // A mask that is no object covers every attribute.
                let is_placed =
                    documents[0].as_ref().map(Document::root).is_none_or(Value::is_object);
                if is_placed && without_common_members([old.0, new.0], keeps, trimmed).is_some() {
                    sides = [Some((&trimmed[0], old.1)), Some((&trimmed[1], new.1))];
                }
                lacks_signs = true;
            }
            _ => {}
        }
        for (side, parser) in [old_parser, new_parser].into_iter().enumerate() {
            if let Some((json, offset)) = sides[side] {
                let member = PARSED.len() - 2 + side;
                // The place of a fault is given in the input, and not in what is left of it.
                let whole = || Parser::with(|it| it.parse_text(self.member(PARSED[member])?).err());
                let parsed =
                    parser.parse_text(json).map_err(|error| whole().unwrap_or(error).at(offset));
                documents[member] = Some(parsed?);
            }
        }
        let mut members = EntryMembers::default();
        for (member, document) in PARSED.into_iter().zip(&documents) {
            document.iter().for_each(|document| members.set(member, document.root()));
        }
        let has = |member| self.envelope.has(member);
        // In a row, the schema only adds marks and tells whether an old list has been reordered.
        let has_list = |side| members.get(side).is_some_and(Value::holds_a_long_array);
        let needs_schema = !lacks_signs
            || extent != Extent::Differences
            || has_list(Member::Before) && has_list(Member::After);
        let provider = if needs_schema { self.text(Member::Provider)? } else { None };
        let [mode, resource_type] = [self.text(Member::Mode)?, self.text(Member::Type)?];
        let names =
            [mode.as_deref().unwrap_or("managed"), resource_type.as_deref().unwrap_or_default()];
        let provider = needs_schema.then(|| provider.as_deref().unwrap_or_default());
        let mut values = ChangeValues::new(self.kind, provider, names, &members, has, reading);
        values.sides.iter_mut().for_each(|side| side.lacks_signs = lacks_signs);
        take(values, &members)
    }
}
