//! The built-in table of schemas, which `make_table.py` makes. A search reads it in place, and a type
//! is inflated and decoded when it is first asked for.
//!
//! The table is the number of records and the dictionary's length, the records in the order of
//! their names, the dictionary, the names, and each type deflated alone with that dictionary.
//! Numbers are little-endian, and offsets count from the table's start.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU16, Ordering};

use flate2::{Decompress, FlushDecompress, Status};
use foldhash::fast::FixedState;

use super::decode::{MAX_RELEASES, decode};
use super::providers::PROVIDERS;
use super::types::TypeSchema;
use crate::json::order;

static TABLE: &[u8] = include_bytes!("table.bin");
const RECORDS: usize = number_at(TABLE, 0);
const RECORDS_START: usize = 8;
const RECORD_SIZE: usize = 12;
const DICTIONARY_START: usize = RECORDS_START + RECORDS * RECORD_SIZE;
const NAMES_START: usize = DICTIONARY_START + number_at(TABLE, 4);
/// The names end where the first record's type starts.
const NAMES: &str = {
    let names = TABLE.split_at(number_at(TABLE, RECORDS_START + 4)).0.split_at(NAMES_START).1;
    let Ok(names) = str::from_utf8(names) else { panic!("a name in table.bin is not UTF-8") };
    names
};
const MODES: [&str; 5] = ["managed", "data", "ephemeral", "action", "provider"];

/// The decoded types, by record and release. A page is allocated on first use, so start-up costs nothing.
static DECODED: [OnceLock<Box<Page>>; RECORDS.div_ceil(PAGE_RECORDS)] =
    [const { OnceLock::new() }; _];
const PAGE_RECORDS: usize = 32;
type Page = [[OnceLock<Option<Box<TypeSchema>>>; MAX_RELEASES]; PAGE_RECORDS];

/// The offsets of a type's name and of its schema, the name's length, the positions of its mode and
/// its provider, and whether it has a sensitive attribute.
type Record = [u8; RECORD_SIZE];

/// One type of the table, by the position of its record.
#[derive(Clone, Copy)]
pub struct BuiltIn(usize);

const fn number_at(bytes: &[u8], at: usize) -> usize {
    u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]) as usize
}

fn records() -> &'static [Record] {
    TABLE[RECORDS_START..][..RECORDS * RECORD_SIZE].as_chunks().0
}

fn name_of(record: &Record) -> &'static str {
    &NAMES[number_at(record, 0) - NAMES_START..][..record[8].into()]
}

/// The position of the first record whose name does not sort before `name`.
fn first_from(name: &str) -> usize {
    // A plan has few types and asks for each again and again, so the answers are kept by a hash of the name.
    static RECENT: [AtomicU16; 2048] = [const { AtomicU16::new(0) }; _];
    let slot = &RECENT[FixedState::default().hash_one(name) as usize % RECENT.len()];
    let recent = usize::from(slot.load(Ordering::Relaxed));
    if records().get(recent).is_some_and(|record| order(name_of(record), name).is_eq()) {
        return recent;
    }
    let first = records().partition_point(|record| name_of(record) < name);
    slot.store(u16::try_from(first).unwrap_or_default(), Ordering::Relaxed);
    first
}

impl BuiltIn {
    /// The types whose names start with `prefix`, in order.
    pub fn starting_with(prefix: &str) -> impl Iterator<Item = BuiltIn> {
        let rest = (first_from(prefix)..RECORDS).map(BuiltIn);
        rest.take_while(move |it| prefix.is_empty() || it.name().starts_with(prefix))
    }

    /// The types with this mode and name, of any provider.
    pub fn named(mode: &str, name: &str) -> impl Iterator<Item = BuiltIn> {
        let rest = (first_from(name)..RECORDS).map(BuiltIn);
        rest.take_while(move |it| it.is_named(name)).filter(move |it| it.mode() == mode)
    }

    fn record(self) -> &'static Record {
        &records()[self.0]
    }

    pub fn name(self) -> &'static str {
        name_of(self.record())
    }

    #[inline]
    fn is_named(self, name: &str) -> bool {
        usize::from(self.record()[8]) == name.len() && order(self.name(), name).is_eq()
    }

    pub fn mode(self) -> &'static str {
        MODES[usize::from(self.record()[9])]
    }

    pub fn holds_sensitive(self) -> bool {
        self.record()[11] == 1
    }

    /// Whether it is a type of the provider `HOST/NAMESPACE/NAME`, whatever the host. Before Terraform
    /// 0.13 a provider had only a name, or the namespace `-`.
    pub fn is_of(self, provider: &str) -> bool {
        let (own_name, namespaces, _) = PROVIDERS[usize::from(self.record()[10])];
        if provider.strip_suffix(own_name).is_some_and(|it| it.ends_with("/hashicorp/")) {
            return true;
        }
        let mut parts = provider.as_bytes().rsplit(|&byte| byte == b'/');
        let (name, namespace) = (parts.next().unwrap_or_default(), parts.next());
        (name == own_name.as_bytes() || own_name == "google" && name == b"google-beta")
            && namespace.is_none_or(|namespace| {
                let mut known = ["hashicorp", "opentofu", "-"].iter().chain(namespaces);
                known.any(|it| it.as_bytes() == namespace)
            })
    }

    /// The schema in the release nearest to a `major` version, or in the newest.
    pub fn schema(self, major: Option<u32>) -> Option<&'static TypeSchema> {
        let (.., majors) = PROVIDERS[usize::from(self.record()[10])];
        let nearest = major.and_then(|major| majors.iter().position(|&it| it >= major));
        let release = nearest.unwrap_or(majors.len() - 1);
        let page = DECODED[self.0 / PAGE_RECORDS].get_or_init(Box::default);
        let decoded = &page[self.0 % PAGE_RECORDS][release];
        decoded.get_or_init(|| decode(&self.inflate()?, release).map(Box::new)).as_deref()
    }

    fn inflate(self) -> Option<Vec<u8>> {
        // Setting a stream up takes longer than inflating a type, so each thread keeps one.
        thread_local!(static STREAM: RefCell<Decompress> = RefCell::new(Decompress::new(false)));
        STREAM.with_borrow_mut(|stream| self.inflate_with(stream))
    }

    fn inflate_with(self, stream: &mut Decompress) -> Option<Vec<u8>> {
        let mut inflated = Vec::new();
        stream.reset(false);
        stream.set_dictionary(&TABLE[DICTIONARY_START..NAMES_START]).ok()?;
        loop {
            inflated.reserve(8 << 10);
            let rest = &TABLE[number_at(self.record(), 4) + stream.total_in() as usize..];
            match stream.decompress_vec(rest, &mut inflated, FlushDecompress::None).ok()? {
                Status::StreamEnd => return Some(inflated),
                Status::Ok => {}
                Status::BufError => return None,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_is_found_and_decodes_in_every_release() {
        for it in BuiltIn::starting_with("") {
            assert!(BuiltIn::named(it.mode(), it.name()).any(|found| found.0 == it.0));
            let (inflated, (.., majors)) =
                (it.inflate().unwrap(), PROVIDERS[usize::from(it.record()[10])]);
            for release in 0..majors.len() {
                let block = decode(&inflated, release).unwrap().block;
                // An attribute may have held its sensitive part in another release only.
                assert!(it.holds_sensitive() || !block.holds_sensitive(), "{}", it.name());
            }
        }
    }
}
