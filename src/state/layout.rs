//! Walks the top level of a state in any of its forms, and of `output -json`.

use super::read::Takes;
use super::{legacy, nested};
use crate::error::{Code, Error, Result};
use crate::input::stream::{Feed, Layout};
use crate::input::{GLANCE, Identity, Wanted, is_outputs, read_format_version};
use crate::json::{Kept, RawMembers, Splitter};
use crate::row::State;

const LATEST_VERSION: u64 = 4;

pub enum Section {
    /// A resource of a raw state, with all or some of its instances.
    Resource,
    /// A whole module of a raw state before version 4.
    LegacyModule,
    /// One object in `show -json`; with its module if its address lacks that, as in 0.12.
    Shown {
        module: Option<String>,
    },
    Output {
        name: String,
    },
}

pub struct StateLayout(pub Takes);

impl Layout for StateLayout {
    type Section = Section;
    type End = State;
    const WANTED: Wanted = Wanted::State;

    fn split(
        &self,
        splitter: &mut Splitter<'_>,
        feed: &mut dyn Feed<Self>,
    ) -> Result<Option<Identity>> {
        let mut walk = Walk {
            takes: self.0,
            feed,
            state: State::default(),
            identity: Identity::Unknown,
            outputs: Vec::new(),
        };
        let glance = splitter.look_ahead(GLANCE)?;
        if is_outputs(glance) || glance[1..].trim_ascii_start().starts_with(b"}") {
            if self.0 != Takes::Outputs || walk.feed.is_discovered() {
                return Ok(Some(if is_outputs(glance) {
                    Identity::Outputs
                } else {
                    Identity::Unknown
                }));
            }
            walk.keep_outputs(splitter)?;
            return walk.end().map(|()| None);
        }
        splitter.members(|splitter, key| walk.section(key, splitter))?;
        match walk.identity {
            Identity::RawState | Identity::StateWithResources if walk.state.version.is_some() => {}
            Identity::ShownState => {}
            // An encrypted plan has no lineage.
            Identity::Encrypted if self.0 == Takes::Meta && walk.state.lineage.is_some() => {
                walk.state.encrypted = true
            }
            Identity::Encrypted if walk.state.lineage.is_some() => {
                return Err(walk.identity.refusal(Wanted::State));
            }
            Identity::Plan if !walk.feed.is_discovered() => {
                let file = walk.feed.origin().name();
                let outputs = match self.0 {
                    Takes::Outputs | Takes::Both => {
                        ". Its outputs may already have their planned values"
                    }
                    Takes::Objects | Takes::Meta => "",
                };
                walk.feed.warn(format!(
                    "{file}: this is a plan; reading its prior state, as it was refreshed{outputs}"
                ))?;
            }
            Identity::RawState | Identity::StateWithResources => {
                return Ok(Some(Identity::Unknown));
            }
            other => return Ok(Some(other)),
        }
        walk.end().map(|()| None)
    }
}

struct Walk<'f> {
    takes: Takes,
    feed: &'f mut dyn Feed<StateLayout>,
    state: State,
    identity: Identity,
    /// They wait for the end, so that neither a state that is cut off nor other JSON gives any.
    outputs: Vec<(String, Kept)>,
}

impl Walk<'_> {
    fn section(&mut self, key: &str, splitter: &mut Splitter<'_>) -> Result<()> {
        self.identity.note(key);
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
                splitter.elements(|splitter| {
                    self.identity.raise(Identity::StateWithResources);
                    if self.takes == Takes::Outputs {
                        splitter.skip()
                    } else {
                        nested::resource(splitter, self.feed)
                    }
                })?;
            }
            ("modules", Some(b'[')) if self.holds(splitter, "resources")? => {
                splitter.elements(|splitter| self.legacy_module(splitter))?
            }
            ("values", Some(b'{')) => self.values(splitter)?,
            ("prior_state", _) if !self.feed.is_discovered() => {
                splitter.members(|splitter, key| {
                    if key == "values" { self.values(splitter) } else { splitter.skip() }
                })?;
            }
            _ => splitter.skip()?,
        }
        Ok(())
    }

    fn is_readable(&self) -> bool {
        self.state.version.is_none_or(|version| (1..=LATEST_VERSION).contains(&version))
    }

    /// Whether the coming array is a state's. Other JSON in a bucket may have one of that name
    /// too, so unless the document has said what it is, the first element must have `member`.
    fn holds(&mut self, splitter: &mut Splitter<'_>, member: &str) -> Result<bool> {
        let is_state = !self.feed.is_discovered()
            || self.identity == Identity::RawState
            || self.state.terraform_version.is_some();
        let first = &splitter.look_ahead(GLANCE)?[1..];
        let holds = is_state || RawMembers::find_value(first, member).is_some();
        if holds {
            self.identity.raise(Identity::RawState);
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
        let module = splitter.take()?;
        self.identity.note_module(module.bytes);
        if let Some(outputs) = legacy::root_outputs(module.bytes) {
            self.keep_outputs(&mut Splitter::new(outputs))?;
        }
        if self.takes == Takes::Outputs {
            Ok(())
        } else {
            self.feed.push(Section::LegacyModule, module)
        }
    }

    /// The `values` of `show -json`.
    fn values(&mut self, splitter: &mut Splitter<'_>) -> Result<()> {
        splitter.members(|splitter, key| match key {
            "outputs" => self.keep_outputs(splitter),
            "root_module" if self.takes != Takes::Outputs => nested::module(splitter, self.feed, 0),
            _ => splitter.skip(),
        })
    }

    fn end(self) -> Result<()> {
        let readable = self.is_readable() && !self.state.encrypted;
        if !readable && self.takes != Takes::Meta {
            let message = "this state's format is not one of the versions 1 to 4. Upgrade tfpipe; `tfstate-cat --meta` and `--raw` work on any";
            return Err(Error::new(Code::UnsupportedVersion, message));
        }
        let outputs = readable.then_some(self.outputs.len() as u64);
        for (name, output) in
            self.outputs.into_iter().filter(|_| matches!(self.takes, Takes::Outputs | Takes::Both))
        {
            self.feed.push(Section::Output { name }, output.piece())?;
        }
        let origin = self.feed.origin();
        let state =
            State { file: origin.file.clone(), document: origin.document, outputs, ..self.state };
        self.feed.end(state)
    }
}
