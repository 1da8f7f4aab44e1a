//! Reads states on the shared stream.

use super::entry;
use super::layout::{Section, StateLayout};
use super::object::Object;
use super::output::StoredOutput;
use super::repeats::{Fingerprint, Repeats};
use crate::error::Result;
use crate::input::Input;
use crate::input::stream::{self, Entry, Event, Part};
use crate::json::Parser;
use crate::mask::Rules;
use crate::row::State;

#[derive(Default)]
pub struct Options<'a> {
    pub takes: Takes,
    pub rules: Rules,
    /// Resources that repeat these are passed over, uncounted, and the others get a fingerprint.
    pub repeats: Option<&'a Repeats>,
}

/// What a tool takes from a state.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Takes {
    #[default]
    Objects,
    /// Which `output -json` has too.
    Outputs,
    Both,
    /// Only the [`State`], which even an encrypted one or one of an unknown version gives.
    Meta,
}

/// What a worker is given.
pub enum Stored<'a> {
    Object(Box<Object<'a>>),
    Output(StoredOutput<'a>),
}

impl<'a> Stored<'a> {
    pub fn output(self) -> Option<StoredOutput<'a>> {
        match self {
            Stored::Output(output) => Some(output),
            Stored::Object(_) => None,
        }
    }

    pub fn object(self) -> Option<Object<'a>> {
        match self {
            Stored::Object(object) => Some(*object),
            Stored::Output(_) => None,
        }
    }
}

/// Runs `work` on each object or output, on any thread, and delivers what it makes of each batch,
/// and each whole state's facts, in order. A bad input is an [`Event::Failed`].
pub fn read<Done: Default + Send>(
    inputs: impl Iterator<Item = Result<Input>>,
    options: &Options<'_>,
    threads: usize,
    work: impl Fn(&mut Done, Stored<'_>) -> Result<()> + Sync,
    mut deliver: impl FnMut(Event<Done, State>) -> Result<()>,
) -> Result<()> {
    let work = |(done, count): &mut (Done, u64), parser: &mut Parser, entry: Entry<'_, Section>| {
        let repeats = options.repeats.filter(|_| matches!(entry.section, Section::Resource));
        let fingerprint = repeats.map(|_| Fingerprint::of(entry.bytes));
        if repeats.zip(fingerprint).is_some_and(|(repeats, entry)| repeats.meet(entry)) {
            return Ok(());
        }
        let document = parser.parse(entry.bytes)?;
        let (root, origin, rules) = (document.root(), entry.origin, &options.rules);
        let mut object = |mut object: Object<'_>| {
            object.entry = fingerprint;
            *count += 1;
            if options.takes == Takes::Meta {
                Ok(())
            } else {
                work(done, Stored::Object(Box::new(object)))
            }
        };
        match entry.section {
            Section::Resource => entry::raw(root, origin, rules, &mut object),
            Section::LegacyModule => entry::legacy(root, origin, rules, &mut object),
            Section::Shown { module } => {
                entry::shown(root, module.as_deref(), origin, rules, &mut object)
            }
            Section::Output { name } => {
                work(done, Stored::Output(StoredOutput::new(name, root, origin, rules)))
            }
        }
    };
    let mut instances = 0;
    stream::read(&StateLayout(options.takes), inputs, threads, work, |event| {
        deliver(match event {
            Event::Part(Part::Batch((done, count))) => {
                instances += count;
                Event::Part(Part::Batch(done))
            }
            Event::Part(Part::End(state)) => {
                let counted = std::mem::take(&mut instances);
                Event::Part(Part::End(State { instances: state.outputs.map(|_| counted), ..state }))
            }
            Event::Warning(warning) => Event::Warning(warning),
            Event::Waiting => Event::Waiting,
            Event::Failed(error) => {
                instances = 0;
                Event::Failed(error)
            }
        })
    })
}
