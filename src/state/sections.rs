//! Walks the top level of a state in any of its forms, and of `output -json`.

use super::legacy;
use super::nested::{self, StateSection, TakeEntry};
use super::noted::StateNotes;
use super::reading::Contents;
use crate::error::{Code, Error, Result};
use crate::input::{DocumentKind, GLANCE, Wanted, is_outputs, read_format_version};
use crate::json::{OwnedPiece, RawMembers, Splitter};
use crate::row::State;
use crate::saved::{Release, release_of};

const LATEST_VERSION: u64 = 4;

/// The kind of document that a scan has gone through.
pub enum Scanned {
    State(State),
    /// The prior state of plan JSON.
    Plan(State),
    Other(DocumentKind),
}

pub struct StateScan<'a, 't> {
    contents: Contents,
    /// Every entry is taken, whatever the tool reads, since any may hold a secret that another repeats.
    is_search: bool,
    /// The input was found in a directory or a listing, and may hold anything.
    is_discovered: bool,
    take: &'a mut TakeEntry<'t>,
    notes: Option<&'a mut StateNotes>,
    state: State,
    kind: DocumentKind,
    /// Outputs are held until the document ends, so that a truncated state, or other JSON, gives
    /// none.
    outputs: Vec<(String, OwnedPiece)>,
}

impl<'a, 't> StateScan<'a, 't> {
    pub fn new(
        contents: Contents,
        is_search: bool,
        is_discovered: bool,
        take: &'a mut TakeEntry<'t>,
    ) -> Self {
        let (state, kind, outputs) = Default::default();
        StateScan { contents, is_search, is_discovered, take, notes: None, state, kind, outputs }
    }

    pub fn with_notes(self, notes: Option<&'a mut StateNotes>) -> Self {
        StateScan { notes, ..self }
    }

    /// Goes through the coming object.
    pub fn run(mut self, splitter: &mut Splitter<'_>) -> Result<Scanned> {
        let glance = splitter.look_ahead(GLANCE)?;
        if is_outputs(glance)
            || glance.get(1..).is_some_and(|it| it.trim_ascii_start().starts_with(b"}"))
        {
            if self.contents != Contents::Outputs || self.is_discovered {
                return Ok(Scanned::Other(if is_outputs(glance) {
                    DocumentKind::Outputs
                } else {
                    DocumentKind::Unknown
                }));
            }
            self.keep_outputs(splitter)?;
            return self.end().map(Scanned::State);
        }
        splitter.members(|splitter, key| self.section(key, splitter))?;
        match self.kind {
            DocumentKind::RawState | DocumentKind::StateWithResources
                if self.state.version.is_some() => {}
            DocumentKind::ShownState => {}
            // An encrypted plan has no lineage.
            DocumentKind::Encrypted
                if self.contents == Contents::Meta && self.state.lineage.is_some() =>
            {
                self.state.encrypted = true
            }
            DocumentKind::Encrypted if self.state.lineage.is_some() => {
                return Err(self.kind.refusal(Wanted::State));
            }
            DocumentKind::Plan if !self.is_discovered => return self.end().map(Scanned::Plan),
            DocumentKind::RawState | DocumentKind::StateWithResources => {
                return Ok(Scanned::Other(DocumentKind::Unknown));
            }
            other => return Ok(Scanned::Other(other)),
        }
        self.end().map(Scanned::State)
    }

    fn takes_objects(&self) -> bool {
        self.is_search || self.contents != Contents::Outputs
    }

    fn section(&mut self, key: &str, splitter: &mut Splitter<'_>) -> Result<()> {
        self.kind.note(key);
        let first = splitter.peek()?;
        match (key, first) {
            ("version", _) => self.state.version = splitter.read_if_fits()?,
            ("terraform_version", _) => self.state.terraform_version = splitter.read_if_fits()?,
            ("serial", _) => self.state.serial = splitter.read_if_fits()?,
            ("lineage", _) => self.state.lineage = splitter.read_if_fits()?,
            ("format_version", _) => _ = read_format_version(splitter)?,
            _ if !self.is_readable() => splitter.skip()?,
            ("outputs", Some(b'{')) => self.keep_outputs(splitter)?,
            ("resources", Some(b'[')) if self.holds(splitter, "instances")? => {
                let release = self.release();
                splitter.elements(|splitter| {
                    self.kind.raise(DocumentKind::StateWithResources);
                    if self.takes_objects() {
                        self.resource(splitter, release)
                    } else {
                        splitter.skip()
                    }
                })?;
                self.notes.iter_mut().for_each(|notes| notes.end_list());
            }
            ("modules", Some(b'[')) if self.holds(splitter, "resources")? => {
                splitter.elements(|splitter| self.legacy_module(splitter))?
            }
            ("values", Some(b'{')) => self.values(splitter)?,
            ("prior_state", _) if !self.is_discovered => {
                splitter.members(|splitter, key| {
                    if key == "values" { self.values(splitter) } else { splitter.skip() }
                })?;
            }
            _ => splitter.skip()?,
        }
        Ok(())
    }

    fn resource(&mut self, splitter: &mut Splitter<'_>, release: Release) -> Result<()> {
        splitter.peek()?;
        let (start, is_large) =
            (splitter.offset(), nested::resource(splitter, release, self.take)?);
        if let Some(notes) = self.notes.as_mut().filter(|_| self.contents != Contents::Outputs) {
            notes.add_resource(release, start..splitter.offset(), is_large);
        }
        Ok(())
    }

    /// Says that the coming objects cannot be noted.
    fn note_gap(&mut self) {
        self.notes.iter_mut().for_each(|it| it.has_gap |= self.contents != Contents::Outputs);
    }

    fn release(&self) -> Release {
        self.state.terraform_version.as_deref().map(release_of).unwrap_or_default()
    }

    fn is_readable(&self) -> bool {
        self.state.version.is_none_or(|version| (1..=LATEST_VERSION).contains(&version))
    }

    /// Whether the coming array is a state's. Other JSON in a bucket may have one of that name
    /// too, so unless the document has said what it is, the first element must have `member`.
    fn holds(&mut self, splitter: &mut Splitter<'_>, member: &str) -> Result<bool> {
        let is_state = !self.is_discovered
            || self.kind == DocumentKind::RawState
            || self.state.terraform_version.is_some();
        let first = &splitter.look_ahead(GLANCE)?[1..];
        let holds = is_state || RawMembers::find_value(first, member).is_some();
        if holds {
            self.kind.raise(DocumentKind::RawState);
        }
        Ok(holds)
    }

    fn keep_outputs(&mut self, splitter: &mut Splitter<'_>) -> Result<()> {
        splitter.members(|splitter, name| {
            self.outputs.push((name.to_owned(), splitter.take()?.keep()));
            Ok(())
        })
    }

    fn legacy_module(&mut self, splitter: &mut Splitter<'_>) -> Result<()> {
        self.note_gap();
        let module = splitter.take()?;
        self.kind.note_module(module.bytes);
        if let Some(outputs) = legacy::root_outputs(module.bytes) {
            self.keep_outputs(&mut Splitter::new(outputs))?;
        }
        if self.takes_objects() { (self.take)(StateSection::LegacyModule, module) } else { Ok(()) }
    }

    /// The `values` of `show -json`.
    fn values(&mut self, splitter: &mut Splitter<'_>) -> Result<()> {
        splitter.members(|splitter, key| match key {
            "outputs" => self.keep_outputs(splitter),
            "root_module" if self.takes_objects() => {
                self.note_gap();
                nested::module(splitter, self.release(), self.take, 0)
            }
            _ => splitter.skip(),
        })
    }

    fn end(self) -> Result<State> {
        let readable = self.is_readable() && !self.state.encrypted;
        if !readable && self.contents != Contents::Meta {
            let message = "this state's format is not one of the versions 1 to 4. Upgrade tfpipe; `tfstate-cat --meta` and `--raw` work on any";
            return Err(Error::new(Code::UnsupportedVersion, message));
        }
        let outputs = readable.then_some(self.outputs.len() as u64);
        let reads_outputs = matches!(self.contents, Contents::Outputs | Contents::Both);
        for (name, output) in self.outputs.iter().filter(|_| self.is_search || reads_outputs) {
            (self.take)(StateSection::Output { name: name.clone() }, output.piece())?;
        }
        if let Some(notes) = self.notes.filter(|_| reads_outputs) {
            notes.outputs = self.outputs;
        }
        Ok(State { outputs, ..self.state })
    }
}
