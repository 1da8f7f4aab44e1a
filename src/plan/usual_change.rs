//! Finds the envelope of a change that is spelled as Terraform spells it, and carries it from pass to pass.

use super::envelope::{Envelope, MEMBERS, Member, length_like, repeats};
use crate::json::{length, string_length};

/// A walk through a change that expects each member where Terraform writes it.
pub struct UsualChange<'a> {
    entry: &'a [u8],
    position: usize,
    envelope: Envelope,
}

impl UsualChange<'_> {
    /// `None` if the change has white space, an unknown member or another order.
    pub fn read(entry: &[u8]) -> Option<(Envelope, usize)> {
        let mut walk = UsualChange { entry, position: 0, envelope: Envelope::default() };
        entry.starts_with(b"{\"address\":").then_some(())?;
        walk.member(b"{\"address\":", Some(Member::Address), string_length)?;
        walk.member(b",\"previous_address\":", Some(Member::PreviousAddress), length)?;
        walk.member(b",\"module_address\":", Some(Member::Module), string_length)?;
        walk.member(b",\"mode\":", Some(Member::Mode), string_length)?;
        walk.member(b",\"type\":", Some(Member::Type), string_length)?;
        walk.member(b",\"name\":", Some(Member::Name), string_length)?;
        walk.member(b",\"index\":", Some(Member::Index), length)?;
        walk.member(b",\"provider_name\":", Some(Member::Provider), string_length)?;
        walk.member(b",\"deposed\":", Some(Member::Deposed), length)?;
        walk.pass(b",\"change\":")?;
        let start = walk.position;
        entry[start..].starts_with(b"{\"actions\":").then_some(())?;
        walk.member(b"{\"actions\":", Some(Member::Actions), length)?;
        walk.member(b",\"before\":", Some(Member::Before), length)?;
        let old = walk.envelope.bytes(entry, Member::Before);
        let mut is_equal = false;
        walk.member(b",\"after\":", Some(Member::After), |rest| {
            is_equal = repeats(old, rest);
            if is_equal { Some(old.len()) } else { length(rest) }
        })?;
        walk.envelope.has_equal_sides = is_equal;
        walk.member(b",\"after_unknown\":", Some(Member::Unknown), length)?;
        walk.member(b",\"before_sensitive\":", Some(Member::BeforeMask), length)?;
        let old = walk.envelope.bytes(entry, Member::BeforeMask);
        walk.member(b",\"after_sensitive\":", Some(Member::AfterMask), |it| length_like(old, it))?;
        walk.member(b",\"replace_paths\":", Some(Member::ReplacePaths), length)?;
        walk.member(b",\"importing\":", Some(Member::Importing), length)?;
        walk.member(b",\"before_identity\":", Some(Member::BeforeIdentity), length)?;
        let old = walk.envelope.bytes(entry, Member::BeforeIdentity);
        walk.member(b",\"after_identity\":", None, |rest| length_like(old, rest))?;
        walk.pass(b"}")?;
        walk.envelope.spans[Member::Change as usize] =
            (start as u32, (walk.position - start) as u32);
        walk.member(b",\"action_reason\":", Some(Member::ActionReason), length)?;
        walk.pass(b"}")?;
        Some((walk.envelope, walk.position))
    }

    #[inline(always)]
    fn pass<const N: usize>(&mut self, text: &[u8; N]) -> Option<()> {
        (self.entry.get(self.position..)?.first_chunk() == Some(text)).then(|| self.position += N)
    }

    /// Takes the member that starts with `opening`, if it comes next.
    #[inline(always)]
    fn member<const N: usize>(
        &mut self,
        opening: &[u8; N],
        member: Option<Member>,
        length: impl FnOnce(&[u8]) -> Option<usize>,
    ) -> Option<()> {
        if self.pass(opening).is_some() {
            let rest = self.entry.get(self.position..)?;
            let size = length(rest)?;
            if let Some(member) = member.filter(|_| size != 4 || !rest.starts_with(b"null")) {
                self.envelope.spans[member as usize] = (self.position as u32, size as u32);
            }
            self.position += size;
        }
        Some(())
    }
}

/// An envelope in half the room, with the entry's length.
#[derive(Clone)]
pub struct PackedEnvelope {
    spans: [(u16, u16); MEMBERS],
    has_equal_sides: bool,
    length: u16,
}

impl PackedEnvelope {
    /// `None` for an entry of 64 KiB or more.
    fn new(envelope: &Envelope, length: usize) -> Option<PackedEnvelope> {
        let mut spans = [(0, 0); MEMBERS];
        for (packed, &(start, size)) in spans.iter_mut().zip(&envelope.spans) {
            *packed = (start as u16, size as u16);
        }
        Some(PackedEnvelope {
            spans,
            has_equal_sides: envelope.has_equal_sides,
            length: length.try_into().ok()?,
        })
    }

    #[inline]
    fn unpack(&self) -> (Envelope, usize) {
        let mut envelope =
            Envelope { has_equal_sides: self.has_equal_sides, ..Envelope::default() };
        for (span, &(start, size)) in envelope.spans.iter_mut().zip(&self.spans) {
            *span = (start.into(), size.into());
        }
        (envelope, self.length.into())
    }
}

/// Each envelope with its entry's length. Another core has written them, and to fetch them all at once
/// takes little longer than to fetch one.
pub fn unpack_all(packed: &[PackedEnvelope]) -> Vec<(Envelope, usize)> {
    packed.iter().map(PackedEnvelope::unpack).collect()
}

/// The envelopes of some neighbouring changes, up to the first that has none.
#[derive(Default)]
pub struct RunEnvelopes {
    pub packed: Vec<PackedEnvelope>,
    has_gap: bool,
}

impl RunEnvelopes {
    /// Adds the next change's envelope, with the change's length.
    #[inline]
    pub fn add(&mut self, envelope: &Envelope, length: usize) {
        match PackedEnvelope::new(envelope, length).filter(|_| !self.has_gap) {
            Some(packed) => {
                self.packed.reserve(if self.packed.is_empty() { 32 } else { 1 });
                self.packed.push(packed);
            }
            None => self.has_gap = true,
        }
    }

    /// The length of the change that `bytes` starts with, if it is all there. To cut a run scans its
    /// changes anyway, so this also finds their envelopes.
    pub fn measure(bytes: &[u8], run: &mut RunEnvelopes) -> Option<usize> {
        let Some((envelope, length)) = (!run.has_gap).then(|| UsualChange::read(bytes)).flatten()
        else {
            return length(bytes).inspect(|_| run.has_gap = true);
        };
        run.add(&envelope, length);
        Some(length)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use serde_json::value::RawValue;

    use super::*;
    use crate::plan::envelope::EntryLevel;

    #[test]
    fn a_usual_change_has_the_envelope_that_any_change_would() {
        let plan = std::fs::read_to_string("tests/data/big/plan.json").unwrap();
        let sections: HashMap<&str, &RawValue> = serde_json::from_str(&plan).unwrap();
        let changes: Vec<&RawValue> =
            serde_json::from_str(sections["resource_changes"].get()).unwrap();
        assert!(changes.len() > 300);
        for change in changes.iter().map(|it| it.get().as_bytes()) {
            let (usual, length) = UsualChange::read(change).unwrap();
            let (any, expected) = Envelope::read(change, EntryLevel::Resource).unwrap();
            assert_eq!((usual.spans, length), (any.spans, expected));
            assert_eq!(PackedEnvelope::new(&usual, length).unwrap().unpack().0.spans, any.spans);
            let sides = [Member::Before, Member::After].map(|it| any.bytes(change, it));
            assert_eq!(usual.has_equal_sides, sides[0] == sides[1]);
            assert!(UsualChange::read(&change[..length - 1]).is_none());
        }
    }

    #[test]
    fn a_repeated_member_is_not_usual() {
        let change = br#"{"address":"a.b","change":{"actions":["no-op"],"actions":["delete"]}}"#;
        assert!(UsualChange::read(change).is_none());
    }
}
