//! Finds the members of one entry of a plan, without parsing their values.
//!
//! This is the only reading of an entry's keys. The reading thread drops a no-op by it, and a worker
//! parses the values that it points to, so the two cannot disagree.

use std::borrow::Cow;

use crate::error::{Code, Error, Result};
use crate::json::{RawMembers, invalid_entry, length, repeated_key, unquoted};
use crate::row::Effect;

#[derive(Clone, Copy, PartialEq)]
pub enum Member {
    Address,
    PreviousAddress,
    Module,
    Mode,
    Type,
    Name,
    Index,
    Provider,
    Deposed,
    ActionReason,
    DeferralReason,
    ResourceChange,
    Change,
    Actions,
    Importing,
    ReplacePaths,
    Before,
    After,
    Unknown,
    BeforeMask,
    AfterMask,
    BeforeWithheld,
    AfterWithheld,
}

/// The objects that an entry is made of, from the outside in. An output has only the last.
#[derive(Clone, Copy)]
pub enum Level {
    Deferral,
    Resource,
    Change,
}

impl Level {
    #[inline(always)]
    fn member(self, key: &[u8]) -> Option<Member> {
        Some(match (self, key) {
            (Level::Deferral, b"reason") => Member::DeferralReason,
            (Level::Deferral, b"resource_change") => Member::ResourceChange,
            (Level::Resource, b"address") => Member::Address,
            (Level::Resource, b"previous_address") => Member::PreviousAddress,
            (Level::Resource, b"module_address") => Member::Module,
            (Level::Resource, b"mode") => Member::Mode,
            (Level::Resource, b"type") => Member::Type,
            (Level::Resource, b"name") => Member::Name,
            (Level::Resource, b"index") => Member::Index,
            (Level::Resource, b"provider_name") => Member::Provider,
            (Level::Resource, b"deposed") => Member::Deposed,
            (Level::Resource, b"action_reason") => Member::ActionReason,
            (Level::Resource, b"change") => Member::Change,
            (Level::Change, b"actions") => Member::Actions,
            (Level::Change, b"importing") => Member::Importing,
            (Level::Change, b"replace_paths") => Member::ReplacePaths,
            (Level::Change, b"before") => Member::Before,
            (Level::Change, b"after") => Member::After,
            (Level::Change, b"after_unknown") => Member::Unknown,
            (Level::Change, b"before_sensitive") => Member::BeforeMask,
            (Level::Change, b"after_sensitive") => Member::AfterMask,
            (Level::Change, b"before_withheld") => Member::BeforeWithheld,
            (Level::Change, b"after_withheld") => Member::AfterWithheld,
            _ => return None,
        })
    }
}

/// Where each member's value lies in the entry.
#[derive(Default)]
pub struct Envelope {
    /// The start and the length. A member that is missing or null has no length.
    spans: [(u32, u32); Member::AfterWithheld as usize + 1],
    /// A bit for each member that has been seen.
    seen: u32,
    repeats_a_key: bool,
}

impl Envelope {
    /// The envelope of the entry that `bytes` starts with, and the entry's length, if it is whole.
    pub fn read(bytes: &[u8], level: Level) -> Option<(Envelope, usize)> {
        let mut envelope = Envelope::default();
        envelope.read_object(bytes.len(), bytes, level).map(|length| (envelope, length))
    }

    /// What [`Envelope::read`] found, unless that is nothing or can be read in two ways.
    pub fn checked(found: Option<Envelope>) -> Result<Envelope> {
        let envelope = found.ok_or_else(invalid_entry)?;
        if envelope.repeats_a_key { Err(repeated_key()) } else { Ok(envelope) }
    }

    fn read_object(&mut self, whole: usize, object: &[u8], level: Level) -> Option<usize> {
        RawMembers::split(object, |key, rest| {
            let unescaped = || {
                level.member(unquoted(&format!("\"{}\"", str::from_utf8(key).ok()?))?.as_bytes())
            };
            let Some(member) =
                level.member(key).or_else(|| key.contains(&b'\\').then(unescaped)?)
            else {
                return length(rest);
            };
            self.repeats_a_key |= self.seen >> member as u32 & 1 == 1;
            self.seen |= 1 << member as u32;
            let size = match (member, rest.first()?) {
                (Member::ResourceChange, b'{') => self.read_object(whole, rest, Level::Resource)?,
                (Member::Change, b'{') => self.read_object(whole, rest, Level::Change)?,
                _ => length(rest)?,
            };
            if &rest[..size] != b"null" {
                self.spans[member as usize] = ((whole - rest.len()) as u32, size as u32);
            }
            Some(size)
        })
    }

    pub fn has(&self, member: Member) -> bool {
        self.spans[member as usize].1 > 0
    }

    /// A member's JSON, and its offset in the `entry`.
    #[inline]
    pub fn json<'a>(&self, entry: &'a str, member: Member) -> Option<(&'a str, u64)> {
        let (start, size) = self.spans[member as usize];
        Some((
            entry.get(start as usize..(start + size) as usize).filter(|_| size > 0)?,
            start.into(),
        ))
    }

    /// A member's string, unless that is empty or the member is of another type.
    #[inline]
    pub fn text<'a>(&self, entry: &'a str, member: Member) -> Result<Option<Cow<'a, str>>> {
        let Some((json, offset)) =
            self.json(entry, member).filter(|(json, _)| json.starts_with('"'))
        else {
            return Ok(None);
        };
        Ok(Some(unquoted(json).ok_or_else(|| invalid_entry().at(offset))?)
            .filter(|text| !text.is_empty()))
    }

    /// The list of actions, and what it does.
    pub fn actions(&self, entry: &[u8]) -> Result<(Cow<'static, [Cow<'static, str>]>, Effect)> {
        use Cow::Borrowed;
        let (start, size) = self.spans[Member::Actions as usize];
        let json = entry.get(start as usize..(start + size) as usize).unwrap_or_default();
        // Nearly every entry has one of these lists, which need no parsing and no copy.
        let (list, words): (&'static [Cow<'static, str>], &[&str]) = match json {
            br#"["no-op"]"# => (&[Borrowed("no-op")], &["no-op"]),
            br#"["create"]"# => (&[Borrowed("create")], &["create"]),
            br#"["update"]"# => (&[Borrowed("update")], &["update"]),
            br#"["delete"]"# => (&[Borrowed("delete")], &["delete"]),
            br#"["delete","create"]"# => {
                (&[Borrowed("delete"), Borrowed("create")], &["delete", "create"])
            }
            _ => {
                let words: Vec<String> =
                    serde_json::from_slice(json).map_err(|_| lacks("actions"))?;
                let effect = Effect::of(&words.iter().map(String::as_str).collect::<Vec<_>>());
                return Ok((words.into_iter().map(Cow::Owned).collect(), effect));
            }
        };
        Ok((Borrowed(list), Effect::of(words)))
    }
}

pub fn lacks(member: &str) -> Error {
    let message = format!(
        "a change has no `{member}` as Terraform writes it. Give the output of `terraform show -json tfplan`, unedited"
    );
    Error::new(Code::InvalidJson, message)
}
