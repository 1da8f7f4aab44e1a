//! Finds the members of one entry of a plan: in its JSON without parsing their values, or in its decoded value.

use std::borrow::Cow;

use crate::error::{Code, Error, Result};
use crate::json::{
    RawMembers, Value, first_escaped, invalid_entry, length, repeated_key, unquoted,
};
use crate::row::Effect;

pub type ActionList = Cow<'static, [Cow<'static, str>]>;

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
    Invocation,
    Change,
    Actions,
    Importing,
    BeforeIdentity,
    ReplacePaths,
    Before,
    After,
    Unknown,
    BeforeMask,
    AfterMask,
    BeforeWithheld,
    Trigger,
    AfterWithheld,
}

pub(super) const MEMBERS: usize = Member::AfterWithheld as usize + 1;

/// The objects that an entry is made of. A deferral holds a resource, which holds a change.
#[derive(Clone, Copy)]
pub enum EntryLevel {
    Deferral,
    Resource,
    Change,
    Invocation,
    /// A resource of `planned_values` or `prior_state`.
    Object,
    /// An output of `planned_values` or `prior_state`.
    Output,
}

impl EntryLevel {
    #[inline(always)]
    fn member(self, key: &[u8]) -> Option<Member> {
        Some(match (self, key) {
            (EntryLevel::Deferral, b"reason") => Member::DeferralReason,
            (EntryLevel::Deferral, b"resource_change") => Member::ResourceChange,
            (EntryLevel::Resource | EntryLevel::Invocation | EntryLevel::Object, b"address") => {
                Member::Address
            }
            (EntryLevel::Resource, b"previous_address") => Member::PreviousAddress,
            (EntryLevel::Resource, b"module_address") => Member::Module,
            (EntryLevel::Resource | EntryLevel::Invocation | EntryLevel::Object, b"mode") => {
                Member::Mode
            }
            (EntryLevel::Resource | EntryLevel::Invocation | EntryLevel::Object, b"type") => {
                Member::Type
            }
            (EntryLevel::Resource | EntryLevel::Invocation | EntryLevel::Object, b"name") => {
                Member::Name
            }
            (EntryLevel::Resource, b"index") => Member::Index,
            (
                EntryLevel::Resource | EntryLevel::Invocation | EntryLevel::Object,
                b"provider_name",
            ) => Member::Provider,
            (EntryLevel::Resource, b"deposed") | (EntryLevel::Object, b"deposed_key") => {
                Member::Deposed
            }
            (EntryLevel::Resource, b"action_reason") => Member::ActionReason,
            (EntryLevel::Resource, b"change") => Member::Change,
            (EntryLevel::Change, b"actions") => Member::Actions,
            (EntryLevel::Change, b"importing") => Member::Importing,
            (EntryLevel::Change, b"before_identity") => Member::BeforeIdentity,
            (EntryLevel::Change, b"replace_paths") => Member::ReplacePaths,
            (EntryLevel::Change, b"before") => Member::Before,
            (EntryLevel::Change, b"after")
            | (EntryLevel::Object, b"values")
            | (EntryLevel::Output, b"value")
            | (EntryLevel::Invocation, b"config_values") => Member::After,
            (EntryLevel::Change, b"after_unknown")
            | (EntryLevel::Invocation, b"config_unknown") => Member::Unknown,
            (EntryLevel::Change, b"before_sensitive") => Member::BeforeMask,
            (EntryLevel::Change, b"after_sensitive")
            | (EntryLevel::Object, b"sensitive_values")
            | (EntryLevel::Output, b"sensitive")
            | (EntryLevel::Invocation, b"config_sensitive") => Member::AfterMask,
            (EntryLevel::Change, b"before_withheld") => Member::BeforeWithheld,
            (EntryLevel::Change, b"after_withheld")
            | (EntryLevel::Object, b"values_withheld")
            | (EntryLevel::Invocation, b"config_withheld") => Member::AfterWithheld,
            (EntryLevel::Invocation, b"lifecycle_action_trigger") => Member::Trigger,
            (EntryLevel::Deferral, b"action_invocation") => Member::Invocation,
            _ => return None,
        })
    }
}

/// The value of each member of an entry. One that is null counts as missing.
#[derive(Default)]
pub struct EntryMembers<'a>([Option<Value<'a>>; MEMBERS]);

impl<'a> EntryMembers<'a> {
    pub fn of(entry: Value<'a>, level: EntryLevel) -> EntryMembers<'a> {
        let mut members = EntryMembers::default();
        members.add(entry, level);
        members
    }

    fn add(&mut self, object: Value<'a>, level: EntryLevel) {
        for (key, value) in object.written_members() {
            match level.member(key.as_bytes()) {
                Some(Member::ResourceChange) => self.add(value, EntryLevel::Resource),
                Some(Member::Invocation) => self.add(value, EntryLevel::Invocation),
                Some(Member::Change) => self.add(value, EntryLevel::Change),
                Some(member) => self.set(member, value),
                None => {}
            }
        }
    }

    pub fn set(&mut self, member: Member, value: Value<'a>) {
        self.0[member as usize] = Some(value).filter(|value| !value.is_null());
    }

    pub fn get(&self, member: Member) -> Option<Value<'a>> {
        self.0[member as usize]
    }

    /// A member's string, unless that is empty.
    pub fn text(&self, member: Member) -> Option<&'a str> {
        self.get(member)?.as_name()
    }
}

/// Where each member's value lies in the entry.
#[derive(Clone, Default)]
pub struct Envelope {
    /// The start and the length. A member that is missing or null has no length.
    pub(super) spans: [(u32, u32); MEMBERS],
    /// A bit for each member that has been seen.
    pub(super) seen: u32,
    pub(super) repeats_a_key: bool,
    /// Whether `after` is known to be the object `before` over again.
    pub has_equal_sides: bool,
}

/// The length of a value that is often the object `old` over again. To compare is quicker than to scan.
#[inline]
pub(super) fn length_like(old: &[u8], bytes: &[u8]) -> Option<usize> {
    if repeats(old, bytes) { Some(old.len()) } else { length(bytes) }
}

#[inline]
pub(super) fn repeats(old: &[u8], bytes: &[u8]) -> bool {
    old.len() > 2 && old.starts_with(b"{") && bytes.starts_with(old)
}

impl Envelope {
    /// The envelope of the entry that `bytes` starts with, and the entry's length.
    pub fn read(bytes: &[u8], level: EntryLevel) -> Result<(Envelope, usize)> {
        let mut envelope = Envelope::default();
        let length = envelope.read_object(bytes, bytes, level).ok_or_else(invalid_entry)?;
        if envelope.repeats_a_key { Err(repeated_key()) } else { Ok((envelope, length)) }
    }

    fn read_object(&mut self, entry: &[u8], object: &[u8], level: EntryLevel) -> Option<usize> {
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
                (Member::ResourceChange, b'{') => {
                    self.read_object(entry, rest, EntryLevel::Resource)?
                }
                (Member::Invocation, b'{') => {
                    self.read_object(entry, rest, EntryLevel::Invocation)?
                }
                (Member::Change, b'{') => self.read_object(entry, rest, EntryLevel::Change)?,
                (Member::After, _) => length_like(self.bytes(entry, Member::Before), rest)?,
                _ => length(rest)?,
            };
            if &rest[..size] != b"null" {
                self.spans[member as usize] = ((entry.len() - rest.len()) as u32, size as u32);
            }
            Some(size)
        })
    }

    pub fn has(&self, member: Member) -> bool {
        self.spans[member as usize].1 > 0
    }

    /// A member's JSON, or nothing.
    #[inline]
    pub fn bytes<'a>(&self, entry: &'a [u8], member: Member) -> &'a [u8] {
        let (start, size) = self.spans[member as usize];
        entry.get(start as usize..(start + size) as usize).unwrap_or_default()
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
    #[inline(always)]
    pub fn text<'a>(&self, entry: &'a str, member: Member) -> Result<Option<Cow<'a, str>>> {
        if self.has(member) { self.present_text(entry, member) } else { Ok(None) }
    }

    fn present_text<'a>(&self, entry: &'a str, member: Member) -> Result<Option<Cow<'a, str>>> {
        let Some((json, offset)) =
            self.json(entry, member).filter(|(json, _)| json.starts_with('"'))
        else {
            return Ok(None);
        };
        match unquoted(json) {
            Some(text) if text.is_empty() => Ok(None),
            None => Err(invalid_entry().at(offset)),
            text => Ok(text),
        }
    }

    /// A member's string, unless it is written with escapes.
    #[inline]
    pub fn plain_text<'a>(&self, entry: &'a str, member: Member) -> Option<&'a str> {
        let text = self.json(entry, member)?.0.strip_prefix('"')?.strip_suffix('"')?;
        first_escaped(text.as_bytes()).is_none().then_some(text)
    }

    /// The list of actions, and what it does.
    pub fn actions(&self, entry: &[u8]) -> Result<(ActionList, Effect)> {
        use Cow::Borrowed;
        let json = self.bytes(entry, Member::Actions);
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
