//! Opens the zip that a saved plan is, and inflates the members that are asked for.

use std::io::Read;

use flate2::{Crc, Decompress, FlushDecompress};
use rawzip::{CompressionMethod, ZipArchive, ZipFileHeaderRecord, ZipSliceArchive};

use crate::error::{Code, Error, Result};

/// The most bytes that the file, or one member once inflated, may have.
const MAX_SIZE: u64 = 1 << 30;
/// A real lock file has about 1 KiB for each provider.
const MAX_LOCK_FILE: u64 = 1 << 20;
/// Deflate cannot shrink anything further than this.
const MAX_RATIO: u64 = 1032;

pub fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04")
}

/// Whether a zip's first member has one of a saved plan's names, which its header has from byte 30 on.
pub fn starts_like_a_plan(start: &[u8]) -> bool {
    let Some((&[.., low, high, _, _], rest)) = start.split_first_chunk::<30>() else {
        return false;
    };
    let name = &rest[..rest.len().min(u16::from_le_bytes([low, high]).into())];
    is_zip(start)
        && (matches!(name, b"tfplan" | b"tfstate" | b"tfstate-prev")
            || name.starts_with(b"tfconfig/"))
}

/// A saved plan that is still deflated.
pub struct Archive {
    bytes: Vec<u8>,
    plan: ZipMember,
    state: Option<ZipMember>,
    lock_file: Option<ZipMember>,
}

struct ZipMember {
    data: std::ops::Range<usize>,
    packing: Packing,
}

/// The compression method, size and checksum of a zip member.
#[derive(PartialEq, Eq, Hash)]
struct Packing {
    /// `None` for a method that Terraform does not use.
    is_deflated: Option<bool>,
    size: u64,
    checksum: u32,
}

/// A member that is kept apart from its zip, still deflated.
#[derive(PartialEq, Eq, Hash)]
pub struct PackedFile {
    data: Vec<u8>,
    packing: Packing,
}

impl ZipMember {
    fn of(zip: &ZipSliceArchive<&Vec<u8>>, record: &ZipFileHeaderRecord<'_>) -> Result<ZipMember> {
        let entry = zip.get_entry(record.wayfinder()).map_err(|_| damaged())?;
        let (start, end) = entry.compressed_data_range();
        let is_deflated = match record.compression_method() {
            CompressionMethod::STORE => Some(false),
            CompressionMethod::DEFLATE => Some(true),
            _ => None,
        };
        let (size, checksum) = (record.uncompressed_size_hint(), record.crc32());
        Ok(ZipMember {
            data: start as usize..end as usize,
            packing: Packing { is_deflated, size, checksum },
        })
    }
}

impl PackedFile {
    /// The inflated size that the zip's directory claims.
    pub fn size(&self) -> u64 {
        self.packing.size
    }

    pub fn inflate(&self, max_bytes: usize) -> Result<Vec<u8>> {
        if self.size() > max_bytes as u64 {
            let message = format!("the file is larger than {} MiB", max_bytes >> 20);
            return Err(Error::new(Code::Limit, message));
        }
        self.packing.inflate(&self.data)
    }
}

impl Archive {
    /// Fails if a saved plan of this many bytes is past the limit, so that it need not be read.
    pub fn check_size(size: u64) -> Result<()> {
        if size > MAX_SIZE { Err(too_large()) } else { Ok(()) }
    }

    pub fn read(reader: impl Read) -> Result<Archive> {
        let mut bytes = Vec::with_capacity(128 << 10);
        reader.take(MAX_SIZE + 1).read_to_end(&mut bytes)?;
        Archive::check_size(bytes.len() as u64)?;
        let zip = ZipArchive::from_slice(&bytes).map_err(|_| cut_off())?;
        let (mut plan, mut state, mut lock_file) = (None, None, None);
        for record in zip.entries() {
            let record = record.map_err(|_| damaged())?;
            let slot = match record.file_path().as_ref() {
                b"tfplan" => &mut plan,
                b"tfstate" => &mut state,
                b".terraform.lock.hcl" => &mut lock_file,
                _ => continue,
            };
            // Readers would disagree on which of two members counts.
            if slot.replace(ZipMember::of(&zip, &record)?).is_some() {
                return Err(damaged());
            }
        }
        // A second plan that `cat` has put in front would otherwise go unread.
        let first = zip.entries().flatten().map(|record| record.local_header_offset()).min();
        let plan = plan.ok_or_else(other_zip)?;
        if first != Some(0) || zip.end_offset() != bytes.len() as u64 {
            return Err(joined());
        }
        Ok(Archive { bytes, plan, state, lock_file })
    }

    /// The protobuf message that holds the changes.
    pub(super) fn plan(&self) -> Result<Vec<u8>> {
        // A CI artifact may hold a whole saved plan under that name.
        Some(self.inflate(&self.plan)?).filter(|plan| !is_zip(plan)).ok_or_else(other_zip)
    }

    /// The inflated size that the zip's directory claims for that message.
    pub fn plan_size(&self) -> u64 {
        self.plan.packing.size
    }

    pub fn has_state(&self) -> bool {
        self.state.is_some()
    }

    /// The refreshed state that the plan starts from, as a raw state.
    pub fn prior_state(&self) -> Result<Vec<u8>> {
        self.inflate(self.state.as_ref().ok_or_else(other_zip)?)
    }

    /// The text of the lock file, if there is one that can be read. The changes can do without it.
    pub(super) fn lock_file(&self) -> Option<String> {
        let member = self.lock_file.as_ref().filter(|it| it.packing.size <= MAX_LOCK_FILE)?;
        String::from_utf8(self.inflate(member).ok()?).ok()
    }

    /// Whether the state is on one line. Only OpenTofu writes it so, and nothing else in the file
    /// names the program.
    pub(super) fn has_compact_state(&self) -> bool {
        self.start_of_state() == *b"{\""
    }

    /// The first bytes of the state, with zeros after its end.
    pub(super) fn start_of_state<const N: usize>(&self) -> [u8; N] {
        let mut start = [0; N];
        let Some(state) = &self.state else { return start };
        let mut data = self.bytes.get(state.data.clone()).unwrap_or_default();
        if state.packing.is_deflated == Some(false) {
            _ = data.read(&mut start);
        } else {
            _ = Decompress::new(false).decompress(data, &mut start, FlushDecompress::None);
        }
        start
    }

    /// The source files, the list of modules and the lock file, by their names in the zip.
    pub fn configuration_files(&self) -> Result<Vec<(String, PackedFile)>> {
        let zip = ZipArchive::from_slice(&self.bytes).map_err(|_| cut_off())?;
        let (mut files, mut room) = (Vec::new(), self.bytes.len());
        for record in zip.entries() {
            let record = record.map_err(|_| damaged())?;
            let name = String::from_utf8_lossy(record.file_path().as_ref()).into_owned();
            if name.starts_with("tfconfig/") || name == ".terraform.lock.hcl" {
                let ZipMember { data, packing } = ZipMember::of(&zip, &record)?;
                // Members that overlap would be copied to more than the zip's size.
                room = room.checked_sub(data.len()).ok_or_else(damaged)?;
                let data = self.bytes.get(data).ok_or_else(damaged)?.to_vec();
                files.push((name, PackedFile { data, packing }));
            }
        }
        Ok(files)
    }

    fn inflate(&self, member: &ZipMember) -> Result<Vec<u8>> {
        member.packing.inflate(self.bytes.get(member.data.clone()).ok_or_else(damaged)?)
    }
}

impl Packing {
    fn inflate(&self, data: &[u8]) -> Result<Vec<u8>> {
        Archive::check_size(self.size)?;
        if self.size > data.len() as u64 * MAX_RATIO {
            return Err(damaged());
        }
        // The one byte to spare shows a member that is longer than it claims to be.
        let mut inflated = Vec::with_capacity(self.size as usize + 1);
        if self.is_deflated.ok_or_else(other_zip)? {
            Decompress::new(false)
                .decompress_vec(data, &mut inflated, FlushDecompress::Finish)
                .map_err(|_| damaged())?;
        } else {
            inflated.extend_from_slice(data);
        }
        let mut checksum = Crc::new();
        checksum.update(&inflated);
        if inflated.len() as u64 != self.size || checksum.sum() != self.checksum {
            return Err(damaged());
        }
        Ok(inflated)
    }
}

fn too_large() -> Error {
    let message = "this saved plan is larger than the limit of 1 GiB once inflated. Convert it with \
                   `terraform show -json FILE`: JSON may be any size";
    Error::new(Code::Limit, message)
}

fn cut_off() -> Error {
    let message = "this saved plan is cut off: the end of its zip is missing. Copy the file again, \
                   or plan again";
    Error::new(Code::Truncated, message)
}

fn damaged() -> Error {
    let message = "this saved plan is damaged: its contents do not match its checksum or its \
                   directory. Copy the file again as binary, or plan again";
    Error::new(Code::WrongInput, message)
}

fn joined() -> Error {
    let message = "there are other bytes around this saved plan, such as a second plan. Give each \
                   saved plan as a file of its own";
    Error::new(Code::WrongInput, message)
}

fn other_zip() -> Error {
    let message = "this is a zip, but not a saved plan. If it is a CI artifact that holds one, \
                   unzip it first. Otherwise give the file of `terraform plan -out FILE`";
    Error::new(Code::WrongInput, message)
}
