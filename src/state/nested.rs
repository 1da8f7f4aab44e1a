//! Streams what a state nests: the instances of a large resource, and the modules of `show -json`.

use crate::error::{Code, Error, Result};
use crate::json::{MAX_DEPTH, OwnedPiece, Piece, RawMembers, Splitter, quoted};
use crate::saved::Release;

/// A resource larger than this is fed in parts of about this size.
const PART: usize = 128 << 10;
/// A resource in the root module has no `module` key. So if that key has not appeared yet, the
/// instances are held until the resource ends, in case a tool has moved the key there. At most this
/// many runs are held, which is 32 MiB.
const MAX_WAITING: usize = 256;
const NAMING: [&str; 5] = ["mode", "type", "name", "module", "provider"];

/// The kind of an entry of a state. A release is the state's `terraform_version`, or zeros if that
/// has not come yet.
pub enum StateSection {
    /// A resource of a raw state, with all or some of its instances.
    Resource(Release),
    /// A whole module of a raw state before version 4.
    LegacyModule,
    /// One object in `show -json`; with its module if its address lacks that, as in 0.12.
    Shown {
        module: Option<String>,
        release: Release,
    },
    Output {
        name: String,
    },
}

/// Takes an entry of a state, with its JSON.
pub type TakeEntry<'a> = dyn FnMut(StateSection, Piece<'_>) -> Result<()> + 'a;

/// Feeds one resource of a raw state. Says whether it is large, and so was fed in parts.
pub fn resource(
    splitter: &mut Splitter<'_>,
    release: Release,
    feed: &mut TakeEntry<'_>,
) -> Result<bool> {
    if let Some(whole) = splitter.take_within(PART)? {
        return feed(StateSection::Resource(release), whole).map(|()| false);
    }
    let mut large = Large { release, ..Large::default() };
    splitter.members(|splitter, key| match key {
        "instances" => splitter.elements(|splitter| large.add(splitter.take()?, feed)),
        _ if !NAMING.contains(&key) => splitter.skip(),
        _ if large.has_fed => {
            let message = "a resource of over 32 MiB names its module or provider after its instances. Sort the keys on the way in: `jq -S . FILE |`";
            Err(Error::new(Code::InvalidJson, message).at(splitter.offset()))
        }
        _ => {
            large.head.extend([quoted(key).as_bytes(), b":", splitter.take()?.bytes, b","].concat());
            large.named += usize::from(NAMING[..3].contains(&key));
            large.placed += usize::from(NAMING[3..].contains(&key));
            Ok(())
        }
    })?;
    large.feed(feed).map(|()| true)
}

/// A resource whose instances are cut into runs, each fed as a resource of the same name.
#[derive(Default)]
struct Large {
    release: Release,
    /// The members that name it, as JSON.
    head: Vec<u8>,
    /// How many of mode, type and name are among them. With sorted keys they follow the
    /// instances, which then have to wait.
    named: usize,
    /// How many of module and provider are among the members.
    placed: usize,
    runs: Vec<OwnedPiece>,
    has_fed: bool,
}

impl Large {
    fn add(&mut self, instance: Piece<'_>, feed: &mut TakeEntry<'_>) -> Result<()> {
        if let Some(run) = self.runs.last_mut().filter(|run| run.bytes.len() < PART) {
            run.bytes.push(b',');
            run.bytes.extend_from_slice(instance.bytes);
            return Ok(());
        }
        if self.named == 3 && (self.placed == 2 || self.has_fed || self.runs.len() >= MAX_WAITING) {
            self.feed(feed)?;
        }
        self.runs.push(instance.keep());
        Ok(())
    }

    fn feed(&mut self, feed: &mut TakeEntry<'_>) -> Result<()> {
        for run in self.runs.drain(..) {
            self.has_fed = true;
            let bytes = [b"{", &self.head[..], b"\"instances\":[", &run.bytes, b"]}"].concat();
            let offset = run.offset.saturating_sub((bytes.len() - run.bytes.len() - 2) as u64);
            feed(StateSection::Resource(self.release), Piece { bytes: &bytes, offset })?;
        }
        Ok(())
    }
}

/// Feeds the objects of a module of `show -json`, and of the modules within it.
pub fn module(
    splitter: &mut Splitter<'_>,
    release: Release,
    feed: &mut TakeEntry<'_>,
    depth: usize,
) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::new(
            Code::Limit,
            "modules are nested deeper than the limit of 256 levels",
        )
        .at(splitter.offset()));
    }
    // Terraform 0.12 leaves the module out of an object's address, and writes the module's last.
    let (mut address, mut waiting): (Option<String>, Vec<OwnedPiece>) = (None, Vec::new());
    splitter.members(|splitter, key| {
        match key {
            "address" => address = splitter.read("an address")?,
            "child_modules" => {
                splitter.elements(|splitter| module(splitter, release, feed, depth + 1))?
            }
            "resources" => splitter.elements(|splitter| {
                let object = splitter.take()?;
                let address = RawMembers::find_value(object.bytes, "address");
                if depth == 0 || address.is_some_and(|address| address.starts_with(b"\"module.")) {
                    return feed(StateSection::Shown { module: None, release }, object);
                }
                waiting.push(object.keep());
                Ok(())
            })?,
            _ => splitter.skip()?,
        }
        Ok(())
    })?;
    waiting.iter().try_for_each(|object| {
        feed(StateSection::Shown { module: address.clone(), release }, object.piece())
    })
}
