//! An unparsed entry of plan JSON. The positions of its members are enough to skip most entries of most plans.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::entry::EntryKind;
use super::envelope::{ActionList, EntryLevel, Envelope, Member, lacks};
use super::reading::PlanReading;
use super::usual_change::UsualChange;
use crate::error::{Error, Result};
use crate::json::{check_utf8, invalid_entry};
use crate::row::{Effect, Source};

/// The masks that say what is secret.
pub(super) const MARKS: [Member; 4] =
    [Member::BeforeMask, Member::AfterMask, Member::BeforeWithheld, Member::AfterWithheld];

pub struct JsonEntry<'a> {
    pub kind: &'a EntryKind,
    pub json: &'a str,
    pub envelope: &'a Envelope,
    /// Where it lies in its run.
    pub range: Range<usize>,
    /// Whether it is already known to have no secret of its own.
    pub lacks_secrets: bool,
}

/// Gives `take` each entry of a run, in which commas part them. `known` are the first ones' envelopes and lengths.
pub fn each_entry(
    kind: &EntryKind,
    level: EntryLevel,
    run: &[u8],
    known: &[(Envelope, usize)],
    mut take: impl FnMut(&mut JsonEntry<'_>) -> Result<()>,
) -> Result<()> {
    let (mut rest, mut known) = (run, known.iter());
    // UTF-8 is checked once for the whole run, which is quicker. If that fails, `text` is empty and
    // each entry is checked by itself, so that the error names the right one.
    let text = simdutf8::basic::from_utf8(run).unwrap_or_default();
    while !rest.is_empty() {
        let start = run.len() - rest.len();
        let at_start = |error: Error| error.at(start as u64);
        let usual = || matches!(level, EntryLevel::Resource).then(|| UsualChange::read(rest))?;
        let found;
        let &(ref envelope, length) = match known.next() {
            Some(known) => known,
            None => {
                found =
                    usual().map_or_else(|| Envelope::read(rest, level), Ok).map_err(at_start)?;
                &found
            }
        };
        let (bytes, after) =
            rest.split_at_checked(length).ok_or_else(|| at_start(invalid_entry()))?;
        let range = start..start + length;
        let json =
            text.get(range.clone()).map_or_else(|| check_utf8(bytes), Ok).map_err(at_start)?;
        take(&mut JsonEntry { kind, json, envelope, range, lacks_secrets: false })
            .map_err(at_start)?;
        rest = after.strip_prefix(b",").unwrap_or(after).trim_ascii_start();
    }
    Ok(())
}

/// Fails unless a change has the members by which every reader of plans knows it.
pub fn check_change(kind: &EntryKind, json: &[u8]) -> Result<()> {
    let (EntryKind::Change(_) | EntryKind::OutputChange(_) | EntryKind::Invocation, Some(level)) =
        (kind, kind.level())
    else {
        return Ok(());
    };
    let envelope = Envelope::read(json, level)?.0;
    if *kind != EntryKind::Invocation {
        envelope.actions(json)?;
    }
    if kind.output_name().is_some() || envelope.has(Member::Address) {
        Ok(())
    } else {
        Err(lacks("address"))
    }
}

pub(super) fn holds_true(mask: &[u8]) -> bool {
    static TRUE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("true"));
    !matches!(mask, b"" | b"{}" | b"false") && TRUE.find(mask).is_some()
}

impl<'a> JsonEntry<'a> {
    pub(super) fn member(&self, member: Member) -> Option<&'a str> {
        Some(self.envelope.json(self.json, member)?.0)
    }

    /// A member's string, unless that is empty or the member is of another type.
    #[inline]
    pub fn text(&self, member: Member) -> Result<Option<Cow<'a, str>>> {
        self.envelope.text(self.json, member)
    }

    /// A member's JSON, or nothing.
    #[inline]
    pub fn member_bytes(&self, member: Member) -> &'a [u8] {
        self.envelope.bytes(self.json.as_bytes(), member)
    }

    pub fn actions(&self) -> Result<(ActionList, Effect)> {
        match self.kind {
            EntryKind::Invocation => Ok((vec!["invoke".into()].into(), Effect::of(&["invoke"]))),
            _ => self.envelope.actions(self.json.as_bytes()),
        }
    }

    /// False if the entry is one that the tool does not want.
    pub fn gives_row(&self, reading: &PlanReading<'_>) -> Result<bool> {
        let flags = [Member::Importing, Member::PreviousAddress].map(|it| self.envelope.has(it));
        let resource_type = || self.envelope.plain_text(self.json, Member::Type);
        let action = self.actions()?.1.action;
        Ok(self.kind.output_name().is_some() || reading.may_show(action, flags, resource_type))
    }

    pub(super) fn has_equal(&self, [old, new]: [Member; 2]) -> bool {
        old == Member::Before && self.envelope.has_equal_sides
            || self.member_bytes(old) == self.member_bytes(new)
    }

    /// Whether its marks, its type and its bytes are all that can make any of it secret.
    pub fn is_resource(&self) -> bool {
        matches!(
            self.kind,
            EntryKind::Change(Source::Plan | Source::Drift) | EntryKind::PriorObject
        )
    }

    /// False if a resource's JSON shows that it has no secret of its own.
    pub fn may_hold_secret(&self, reading: &PlanReading<'_>) -> bool {
        let PlanReading { policy, schemas, .. } = reading;
        let text = |member, missing| match self.envelope.has(member) {
            true => self.envelope.plain_text(self.json, member).filter(|it| !it.is_empty()),
            false => Some(missing),
        };
        let (true, Some(mode), Some(resource_type)) =
            (self.is_resource(), text(Member::Mode, "managed"), text(Member::Type, ""))
        else {
            return true;
        };
        let sees_signs =
            |side| self.envelope.has(side) && policy.sees_signs(self.member_bytes(side));
        MARKS.iter().any(|&mask| holds_true(self.member_bytes(mask)))
            || policy.suspects(resource_type)
            || schemas.may_hold_sensitive(mode, resource_type)
            || sees_signs(Member::After)
            || !self.has_equal([Member::Before, Member::After]) && sees_signs(Member::Before)
    }
}
