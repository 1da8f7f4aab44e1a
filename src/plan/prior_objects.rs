//! Spares the search of plan JSON the managed objects of `prior_state`, which are a quarter of it.
//!
//! Each of them is the old side of a change, unless the plan is targeted, refresh-only or filtered. To
//! tell which it is in constant memory, a hash of each address is added for one and taken off for the other.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use foldhash::quality::FixedState;

use super::entry::EntryKind;
use super::envelope::Member;
use super::json_entry::JsonEntry;
use crate::json::{RawMembers, length, string_length};
use crate::row::Source;

const MANAGED: &[u8] = b"\"managed\"";

#[derive(Default)]
pub struct PriorObjects {
    balance: AtomicU64,
    has_skipped: AtomicBool,
}

impl PriorObjects {
    /// Whether this object of `prior_state` is one that a change should stand in for.
    pub fn skip(&self, object: &[u8]) -> bool {
        let member = |key| RawMembers::find_value(object, key).and_then(|it| it.get(..length(it)?));
        let as_terraform_starts = || {
            let rest = object.strip_prefix(b"{\"address\":")?;
            let (address, rest) = rest.split_at(string_length(rest)?);
            rest.strip_prefix(b",\"mode\":")?.starts_with(MANAGED).then_some(address)
        };
        let address = as_terraform_starts()
            .or_else(|| member("address").filter(|_| member("mode") == Some(MANAGED)));
        if let Some(address) = address {
            self.balance.fetch_add(FixedState::default().hash_one(address), Ordering::Relaxed);
            self.has_skipped.store(true, Ordering::Relaxed);
        }
        address.is_some()
    }

    /// Adds the objects that `other` has skipped.
    pub fn add(&self, other: &PriorObjects) {
        self.balance.fetch_add(other.balance.load(Ordering::Relaxed), Ordering::Relaxed);
        self.has_skipped.fetch_or(other.has_skipped.load(Ordering::Relaxed), Ordering::Relaxed);
    }

    pub fn note_searched(&self, stand_ins: &StandIns) {
        self.balance.fetch_sub(stand_ins.0, Ordering::Relaxed);
    }

    /// Whether the changes have stood in for all the objects that were skipped.
    pub fn are_searched(&self) -> bool {
        !self.has_skipped.load(Ordering::Relaxed) || self.balance.load(Ordering::Relaxed) == 0
    }
}

/// The sum of the hashes of the objects that one job's changes stand in for.
#[derive(Default)]
pub struct StandIns(u64);

impl StandIns {
    pub fn add(&mut self, entry: &JsonEntry<'_>) {
        let member = |member| entry.member_bytes(member);
        if *entry.kind == EntryKind::Change(Source::Plan)
            && entry.envelope.has(Member::Before)
            && entry.envelope.has(Member::BeforeMask)
            && member(Member::Mode) == MANAGED
        {
            self.0 = self.0.wrapping_add(FixedState::default().hash_one(member(Member::Address)));
        }
    }
}
