//! Reads states on the shared stream.

use super::entry::{ObjectReader, STORES_MARKS};
use super::format::{EndedState, StateFormat, StateJob};
use super::inspect::EntryInspection;
use super::marks::with_provider_marks;
use super::nested::StateSection;
use super::object::Object;
use super::output::StoredOutput;
use super::reading::{Contents, StateReading};
use super::repeats::Fingerprint;
use super::search::SearchedState;
use super::verbatim::read_verbatim;
use crate::engine::{self, Entry, Event, Part};
use crate::error::Result;
use crate::input::Input;
use crate::json::{Parser, Piece};
use crate::row::State;
use crate::secrets::{KnownSecrets, Searches, Side};

/// One object or output of a state, as a worker thread receives it.
#[expect(clippy::large_enum_variant, reason = "a box would cost an allocation for each object")]
pub enum Stored<'a> {
    Object(Object<'a>),
    Output(StoredOutput<'a>),
}

impl<'a> Stored<'a> {
    /// The secrets of its whole state.
    pub fn secrets(&self) -> &'a KnownSecrets {
        match self {
            Stored::Object(object) => object.secrets,
            Stored::Output(output) => output.secrets,
        }
    }

    pub fn output(self) -> Option<StoredOutput<'a>> {
        match self {
            Stored::Output(output) => Some(output),
            Stored::Object(_) => None,
        }
    }

    pub fn object(self) -> Option<Object<'a>> {
        match self {
            Stored::Object(object) => Some(object),
            Stored::Output(_) => None,
        }
    }
}

/// Runs `work` on each object or output, on any thread, and delivers what it makes of each batch,
/// and each whole state's facts, in order. A bad input is an [`Event::Failed`].
pub fn read<Done: Default + Send>(
    inputs: impl Iterator<Item = Result<Input>>,
    options: &StateReading<'_>,
    threads: usize,
    work: impl Fn(&mut Done, Stored<'_>) -> Result<()> + Sync,
    mut deliver: impl FnMut(Event<Done, State>) -> Result<()>,
) -> Result<()> {
    let read_entry = |(done, count, withheld): &mut (Done, u64, u64),
                      job: Entry<'_, StateSection>,
                      state: Option<&SearchedState>| {
        let (origin, section, policy) = (job.origin, job.section, &options.policy);
        let secrets = match state {
            Some(state) => state.secrets(EntryInspection { origin, reading: options })?,
            None => KnownSecrets::none(),
        };
        let lacks_signs = state.is_some_and(|it| it.search.has_cleared(job.offset));
        let repeats = options.repeats.filter(|_| matches!(section, StateSection::Resource(_)));
        let fingerprint = repeats.map(|_| Fingerprint::of(job.bytes));
        if repeats.zip(fingerprint).is_some_and(|(repeats, entry)| repeats.meet(entry)) {
            return Ok(());
        }
        if lacks_signs
            && options.writes_objects_whole
            && matches!(section, StateSection::Resource(release) if *release >= STORES_MARKS)
            && let Some(result) = read_verbatim(job.bytes, origin, (policy, secrets), |object| {
                *count += 1;
                work(done, Stored::Object(object))
            })
        {
            return result;
        }
        Parser::with(|parser| {
            let document = parser.parse(job.bytes)?;
            if let StateSection::Output { name } = section {
                return work(
                    done,
                    Stored::Output(StoredOutput::new(
                        name,
                        document.root(),
                        origin,
                        policy,
                        secrets,
                    )),
                );
            }
            let take = &mut |object: Object<'_>| {
                *count += 1;
                if options.contents != Contents::Meta {
                    let side = Side { lacks_signs, ..object.side };
                    let object = Object { entry: fingerprint, secrets, side, ..object };
                    *withheld += with_provider_marks(object, origin, options, |object| {
                        work(done, Stored::Object(object))
                    })?;
                }
                Ok(())
            };
            ObjectReader { origin, policy, take }.read(section, document.root())
        })
    };
    let work = |results: &mut (Done, u64, u64), job: Entry<'_, StateJob>| {
        let Entry { origin, bytes, offset, .. } = job;
        let inspection = EntryInspection { origin, reading: options };
        match job.section {
            StateJob::Inspect(section, ticket) => ticket.search(|inspector| {
                if inspection.inspect(section, bytes, inspector)? {
                    inspector.suspect(offset);
                }
                Ok(())
            }),
            StateJob::Share(state, ticket) => state.share(ticket, inspection),
            StateJob::Read(section, state) => {
                read_entry(results, Entry { origin, section, bytes, offset }, state.as_deref())
            }
            StateJob::ReadAgain(number, state, replay) => {
                let Some(run) = state.notes.as_ref().and_then(|it| it.runs.get(*number)) else {
                    return Ok(());
                };
                let section = &StateSection::Resource(run.release);
                let read = |Piece { bytes, offset }: Piece<'_>| {
                    read_entry(results, Entry { origin, section, bytes, offset }, Some(state))
                };
                replay.read(run.range.clone(), |bytes| run.each(bytes, read))
            }
        }
    };
    let format =
        StateFormat { reading: options, searches: Searches::new(&options.policy, options.shown) };
    let (mut instances, mut withheld) = (0, 0);
    engine::read(&format, inputs, threads, work, |event| {
        if let Event::Failed(_) = event {
            (instances, withheld) = (0, 0);
        }
        deliver(event.map(|part| match part {
            Part::Batch((done, count, more_withheld)) => {
                instances += count;
                withheld += more_withheld;
                Ok(Part::Batch(done))
            }
            Part::End(EndedState { origin, mut state, searched }) => {
                let (counted, inspection) = (
                    std::mem::take(&mut instances),
                    EntryInspection { origin: &origin, reading: options },
                );
                (state.instances, state.withheld) =
                    (state.outputs.map(|_| counted), std::mem::take(&mut withheld));
                if let Some(searched) = searched {
                    state.secrets = (searched.replay.check())
                        .and_then(|()| searched.secrets(inspection))
                        .map_err(|error| error.in_file(&origin.file))?
                        .clone();
                }
                Ok(Part::End(state))
            }
        }))
    })
}
