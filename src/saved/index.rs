//! Lists a saved plan's entries in the order of `show -json`, without decoding their values.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::archive::Archive;
use super::protobuf::{Field, fields, pick};
use super::shapes::SeenMarks;
use super::{malformed, parse_address, too_many};
use crate::error::{Code, Error, Result};
use crate::path::{Address, Mode};

/// How many resources of a type are read to learn its marks, so that no-ops stay cheap to skip.
const MAX_SIBLINGS: usize = 32;

/// The most entries that one section may have. Sorting takes 200 bytes for each, however small.
const MAX_ENTRIES: usize = 1 << 20;

/// The sections of a plan that hold entries.
#[derive(Clone, Copy, PartialEq)]
pub enum EntryList {
    Drift,
    Changes,
    Deferred,
    Outputs,
    Invocations,
    Checks,
    Variables,
    RelevantAttributes,
}

impl EntryList {
    pub const ALL: [EntryList; 8] = [
        EntryList::Drift,
        EntryList::Changes,
        EntryList::Deferred,
        EntryList::Outputs,
        EntryList::Invocations,
        EntryList::Checks,
        EntryList::Variables,
        EntryList::RelevantAttributes,
    ];

    /// The section's key in the JSON.
    pub fn key(self) -> &'static str {
        match self {
            EntryList::Drift => "resource_drift",
            EntryList::Changes => "resource_changes",
            EntryList::Deferred => "deferred_changes",
            EntryList::Outputs => "output_changes",
            EntryList::Invocations => "action_invocations",
            EntryList::Checks => "checks",
            EntryList::Variables => "variables",
            EntryList::RelevantAttributes => "relevant_attributes",
        }
    }

    fn of_field(number: u32, is_opentofu: bool) -> Option<EntryList> {
        Some(match number {
            2 => EntryList::Variables,
            3 => EntryList::Changes,
            4 => EntryList::Outputs,
            15 => EntryList::RelevantAttributes,
            18 => EntryList::Drift,
            19 => EntryList::Checks,
            27 if !is_opentofu => EntryList::Deferred,
            30 if !is_opentofu => EntryList::Invocations,
            _ => return None,
        })
    }
}

/// One entry of the plan, with the few fields that decide whether its values need to be decoded.
#[derive(Clone)]
pub struct SavedEntry {
    pub list: EntryList,
    bytes: Range<u32>,
    /// As `show -json` spells them. An action that this release does not know is `["unknown"]`.
    pub actions: &'static [&'static str],
    pub is_import: bool,
    pub is_move: bool,
    pub is_deposed: bool,
    /// Whether the plan marks any of its values as sensitive.
    pub(super) has_marks: bool,
    /// The mode of a resource's change or drift, and where its module and its type lie in the plan's bytes.
    names: Option<(Mode, [Range<u32>; 2])>,
    /// Only the new side of a resource is wanted, so the old one is decoded as null.
    pub omits_before: bool,
}

/// A saved plan, inflated and indexed.
#[derive(Default)]
pub struct SavedPlan {
    bytes: Vec<u8>,
    lists: [Vec<SavedEntry>; EntryList::ALL.len()],
    /// By resource type. Only a delete or a replacement that no schema covers needs these.
    siblings: OnceLock<HashMap<String, Siblings>>,
    /// The full name and the major version of each provider in the lock file.
    locked: Vec<(String, u32)>,
    /// The version of the program that wrote the plan.
    release: [u32; 3],
    pub is_opentofu: bool,
    pub terraform_version: String,
    pub(super) workspace: Option<String>,
    pub timestamp: Option<String>,
    pub applyable: Option<bool>,
    pub complete: Option<bool>,
    pub errored: Option<bool>,
}

/// The changes of one type whose new side has the provider's marks.
#[derive(Default)]
pub(super) struct Siblings {
    pub entries: Vec<SavedEntry>,
    pub marks: OnceLock<SeenMarks>,
}

/// The key that puts entries in the order of `show -json`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortKey<'a> {
    address: Option<Address<'a>>,
    /// The deposed key, or the name of an entry that is not a resource.
    name: &'a str,
}

impl SavedPlan {
    pub fn read(archive: &Archive) -> Result<SavedPlan> {
        let plan = SavedPlan::index(archive.plan()?, archive.has_compact_state())?;
        let locked = archive.lock_file().as_deref().map(locked_majors).unwrap_or_default();
        Ok(SavedPlan { locked, ..plan })
    }

    /// Indexes the inflated member `tfplan`.
    pub fn index(bytes: Vec<u8>, has_compact_state: bool) -> Result<SavedPlan> {
        let [
            version,
            targets,
            excludes,
            backend,
            writer,
            mode,
            errored,
            timestamp,
            applyable,
            complete,
        ] = pick(&bytes, [1, 5, 6, 13, 14, 17, 20, 21, 25, 26])?;
        if version.number()? != 3 {
            return Err(other_version(version.number()?));
        }
        let release = release_of(writer.text()?);
        let is_opentofu = has_compact_state && !applyable.is_present() && !complete.is_present();
        let has_verdicts = !is_opentofu && release >= [1, 8, 0];
        let is_targeted = targets.is_present() || excludes.is_present();
        let mut plan = SavedPlan {
            release,
            is_opentofu,
            terraform_version: writer.text()?.to_owned(),
            workspace: Some(pick(backend.bytes()?, [3])?[0].text()?.to_owned())
                .filter(|name| !name.is_empty()),
            timestamp: Some(timestamp.text()?.to_owned()).filter(|text| !text.is_empty()),
            applyable: has_verdicts.then_some(applyable.flag()?),
            complete: has_verdicts.then_some(complete.flag()?).or(is_targeted.then_some(false)),
            errored: Some(errored.flag()?).filter(|&errored| errored || release >= [1, 6, 0]),
            ..SavedPlan::default()
        };
        plan.list_entries(&bytes, mode.number()? == 2)?;
        Ok(SavedPlan { bytes, ..plan })
    }

    fn list_entries(&mut self, bytes: &[u8], is_refresh_only: bool) -> Result<()> {
        // A list that grew would be copied, to pages that must each be mapped first.
        let mut counts = [0; EntryList::ALL.len()];
        for field in fields(bytes) {
            let list = EntryList::of_field(field?.0, self.is_opentofu);
            list.into_iter().for_each(|list| counts[list as usize] += 1);
        }
        if counts.iter().any(|&count| count > MAX_ENTRIES) {
            return Err(too_many());
        }
        let mut ranked = counts.map(Vec::<(SortKey<'_>, SavedEntry)>::with_capacity);
        let place = |part: &[u8]| {
            let start = bytes.element_offset(part.first()?)? as u32;
            Some(start..start + part.len() as u32)
        };
        let place = |part: &[u8]| place(part).unwrap_or_default();
        for field in fields(bytes) {
            let (number, message) = field?;
            let Some(list) = EntryList::of_field(number, self.is_opentofu) else { continue };
            let message = message.bytes()?;
            let mut entry = SavedEntry {
                list,
                bytes: place(message),
                actions: &[],
                is_import: false,
                is_move: false,
                is_deposed: false,
                has_marks: false,
                names: None,
                omits_before: false,
            };
            let rank = read_heading(&mut entry, message)?;
            if let (Some(address), EntryList::Drift | EntryList::Changes) = (&rank.address, list) {
                let names = [address.module, address.resource_type].map(|it| place(it.as_bytes()));
                entry.names = Some((address.mode, names));
            }
            let is_data = rank.address.as_ref().is_some_and(|address| address.mode == Mode::Data);
            let is_left_out = match entry.actions {
                ["delete"] => is_data,
                ["no-op"] => list == EntryList::Drift && !is_refresh_only,
                _ => false,
            };
            if !is_left_out {
                ranked[list as usize].push((rank, entry));
            }
        }
        for (list, entries) in EntryList::ALL.into_iter().zip(ranked) {
            let mut order = Vec::from_iter(&entries);
            order.sort_by(|a, b| a.0.cmp(&b.0));
            self.lists[list as usize] = order.into_iter().map(|(_, entry)| entry.clone()).collect();
        }
        Ok(())
    }

    /// The major version of a provider, by its full name, if the plan has a lock file.
    pub fn locked_major(&self, provider: &str) -> Option<u32> {
        self.locked.iter().find(|(name, _)| name == provider).map(|&(_, major)| major)
    }

    /// How many bytes it holds in memory, its index aside.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn entries(&self, list: EntryList) -> &[SavedEntry] {
        &self.lists[list as usize]
    }

    /// The name of an output or a variable, which is its entry's key in the JSON.
    pub fn name(&self, entry: &SavedEntry) -> Result<&str> {
        pick(self.message(entry), [1])?[0].text()
    }

    /// The mode and the type of a resource's change.
    pub fn kind_of(&self, entry: &SavedEntry) -> Option<(Mode, &str)> {
        let (mode, [_, resource_type]) = entry.names.as_ref()?;
        Some((*mode, self.text_at(resource_type)?))
    }

    /// The module of a resource's change, which is empty for the root module.
    pub fn module_of(&self, entry: &SavedEntry) -> Option<&str> {
        self.text_at(&entry.names.as_ref()?.1[0])
    }

    fn text_at(&self, place: &Range<u32>) -> Option<&str> {
        str::from_utf8(self.bytes.get(place.start as usize..place.end as usize)?).ok()
    }

    /// The address of a resource's change.
    pub fn address(&self, entry: &SavedEntry) -> Option<Address<'_>> {
        Address::parse(self.address_text(entry)?)
    }

    /// The address of a resource's change, as the plan spells it.
    pub fn address_text(&self, entry: &SavedEntry) -> Option<&str> {
        let message = Some(self.message(entry))
            .filter(|_| matches!(entry.list, EntryList::Drift | EntryList::Changes))?;
        pick(message, [13]).ok()?[0].text().ok()
    }

    /// The provider configuration of a resource's change, such as `provider["HOST/hashicorp/aws"].west`.
    pub fn provider_configuration(&self, entry: &SavedEntry) -> Option<&str> {
        pick(self.message(entry), [8]).ok()?[0].text().ok()
    }

    /// The `format_version` that `show -json` of the same release writes.
    pub fn format_version(&self) -> &'static str {
        match self.release {
            release if release >= [1, 5, 0] => "1.2",
            release if release >= [1, 2, 0] => "1.1",
            [1, 1, _] => "1.0",
            _ => "0.2",
        }
    }

    /// Whether the program that wrote the plan stores its providers' marks for objects of this mode.
    pub fn stores_marks(&self, mode: &str) -> bool {
        match mode {
            "managed" => self.release >= [1, 9, 0],
            // OpenTofu stores none for a data source. Only Terraform sets these two flags.
            "data" => {
                self.release >= [1, 9, 8] && [self.applyable, self.complete].contains(&Some(true))
            }
            _ => false,
        }
    }

    pub(super) fn siblings(&self, resource_type: &str) -> Option<&Siblings> {
        let by_type = self.siblings.get_or_init(|| {
            let mut by_type = HashMap::<String, Siblings>::default();
            for entry in self.entries(EntryList::Changes) {
                if let (Some((Mode::Managed, resource_type)), ["create" | "update" | "no-op"]) =
                    (self.kind_of(entry), entry.actions)
                {
                    let entries = &mut by_type.entry(resource_type.into()).or_default().entries;
                    entries.extend((entries.len() < MAX_SIBLINGS).then(|| entry.clone()));
                }
            }
            by_type
        });
        by_type.get(resource_type)
    }

    /// The bytes that an entry is stored in.
    pub fn message(&self, entry: &SavedEntry) -> &[u8] {
        self.bytes.get(entry.bytes.start as usize..entry.bytes.end as usize).unwrap_or_default()
    }
}

impl SavedEntry {
    /// Where it starts in the inflated plan.
    pub fn offset(&self) -> u64 {
        self.bytes.start.into()
    }

    /// How many bytes the entry is stored in, as a measure of the work to decode it.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }
}

/// Fills in an entry, and returns its rank.
fn read_heading<'a>(entry: &mut SavedEntry, message: &'a [u8]) -> Result<SortKey<'a>> {
    let named = |name: Field<'a>| match name.text()? {
        "" => Err(malformed("an entry without a name")),
        name => Ok(SortKey { address: None, name }),
    };
    let resource = match entry.list {
        EntryList::Drift | EntryList::Changes => message,
        EntryList::Deferred => pick(message, [2])?[0].bytes()?,
        EntryList::Outputs => {
            let [name, change] = pick(message, [1, 2])?;
            read_action(entry, change, Mode::Managed)?;
            return named(name);
        }
        EntryList::Checks => return named(pick(message, [2])?[0]),
        EntryList::Variables => return named(pick(message, [1])?[0]),
        // These keep the order in which they are stored.
        EntryList::Invocations | EntryList::RelevantAttributes => {
            entry.actions = if entry.list == EntryList::Invocations { &["invoke"] } else { &[] };
            return named(pick(message, [1])?[0]).map(|_| SortKey { address: None, name: "" });
        }
    };
    let [address, previous, deposed, change] = pick(resource, [13, 14, 7, 9])?;
    if !address.is_present() {
        let message = "this saved plan has no addresses where Terraform 1.3 and later put them, so it \
                       is older. With the release that made it, run `terraform show -json FILE`";
        return Err(Error::new(Code::UnsupportedVersion, message));
    }
    entry.is_move = !previous.bytes()?.is_empty() && previous.bytes()? != address.bytes()?;
    entry.is_deposed = !deposed.bytes()?.is_empty();
    let address = parse_address(address.text()?)?;
    read_action(entry, change, address.mode)?;
    Ok(SortKey { address: Some(address), name: deposed.text()? })
}

fn read_action(entry: &mut SavedEntry, change: Field<'_>, mode: Mode) -> Result<()> {
    // Protobuf reads a missing action as zero, which means no-op, so a missing change must be an error.
    let [action, values, importing, marks @ ..] = pick(change.bytes()?, [1, 2, 5, 3, 4])?;
    if !action.flag()? && !values.is_present() {
        return Err(malformed("a change"));
    }
    entry.is_import = importing.is_present();
    entry.has_marks = marks.into_iter().any(Field::is_present);
    entry.actions = match action.number()? {
        0 => &["no-op"],
        1 => &["create"],
        2 => &["read"],
        3 => &["update"],
        5 => &["delete"],
        6 => &["delete", "create"],
        7 => &["create", "delete"],
        8 => &["forget"],
        9 if mode == Mode::Ephemeral => &["open"],
        9 => &["create", "forget"],
        10 => &["forget", "create"],
        _ => &["unknown"],
    };
    Ok(())
}

/// The three numbers of a version of Terraform or OpenTofu, with 0 for any that it lacks.
pub fn release_of(version: &str) -> [u32; 3] {
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    [(); 3].map(|()| numbers.next().unwrap_or(0))
}

/// Reads the lines with which Terraform starts each entry of a lock file: `provider "NAME" {`, and
/// then `version = "6.46.0"`. Most of the file is hashes, which are not worth parsing.
fn locked_majors(lock_file: &str) -> Vec<(String, u32)> {
    let entries = lock_file.split("provider \"").skip(1).filter_map(|entry| {
        let (name, body) = entry.split_once('"')?;
        let version = body.split_once("version")?.1.split('"').nth(1)?;
        Some((name.to_owned(), version.split('.').next()?.parse().ok()?))
    });
    entries.collect()
}

fn other_version(version: u64) -> Error {
    let message = format!(
        "this saved plan has format version {version}, and this release reads version 3. Upgrade \
         tfpipe, or in the plan's working directory run `terraform show -json FILE`"
    );
    Error::new(Code::UnsupportedVersion, message)
}
