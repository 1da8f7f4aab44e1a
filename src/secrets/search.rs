//! The search of one plan or state for its secrets, which comes before any of its values is shown.
//!
//! Workers inspect the document's parts as they are read, each holding a ticket. The first worker
//! that needs the secrets waits for the tickets, and then settles what is still in doubt.

use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::copies::Copies;
use super::doubts::Doubts;
use super::found::FoundSecrets;
use super::inspected::Inspected;
use super::policy::Policy;
use super::secret_set::{KnownSecrets, SecretSet};
use crate::engine::{DocumentReader, Feed, Gathering, Ticket};
use crate::error::Result;

/// How much of a document's values a tool's output shows. This decides only when the search runs:
/// whatever is shown, the same is hidden.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Shown {
    /// The document is searched while it is read.
    #[default]
    Values,
    /// A value or a path now and then. The document is searched when the first one comes up.
    FewValues,
    /// No value and no path, so there is nothing to search for, and rows stream.
    NoValues,
}

/// Looks at the objects of a document, for one of two purposes.
pub struct Inspector<'a>(Purpose<'a>);

enum Purpose<'a> {
    FindSecrets(&'a mut FoundSecrets),
    /// With the spellings of the doubtful texts, unless prefilters are off.
    ClearDoubts(&'a mut Doubts, Option<Copies>),
}

impl Inspector<'_> {
    /// False if an object need not be decoded, to judge by its `bytes` or by `may_hold_secret`.
    #[inline]
    pub fn wants(&self, bytes: &[u8], may_hold_secret: impl FnOnce() -> bool) -> bool {
        match &self.0 {
            Purpose::FindSecrets(_) => may_hold_secret(),
            Purpose::ClearDoubts(doubts, spellings) => {
                !doubts.texts.is_empty() && spellings.as_ref().is_none_or(|it| it.occurs_in(bytes))
            }
        }
    }

    pub fn inspect(&mut self, inspected: &Inspected<'_>) {
        match &mut self.0 {
            Purpose::FindSecrets(found) => found.add_all(inspected),
            Purpose::ClearDoubts(doubts, _) => doubts.clear_shown(inspected),
        }
    }

    /// Notes that the entry at `offset` has a mark or a secret of its own.
    pub fn suspect(&mut self, offset: u64) {
        self.found().into_iter().for_each(|found| found.suspects.push(offset));
    }

    /// The secrets found so far, if secrets are what it looks for.
    pub fn found(&mut self) -> Option<&mut FoundSecrets> {
        if let Purpose::FindSecrets(found) = &mut self.0 { Some(found) } else { None }
    }
}

/// A document that can be gone through again, on the calling thread.
pub trait Searchable {
    fn inspect_all(&self, inspector: &mut Inspector<'_>) -> Result<()>;

    /// The `texts` that the document's code gives in clear. `None` if there is no code to ask.
    fn given_in_clear(&self, _texts: &HashSet<String>) -> Option<Vec<String>> {
        None
    }

    /// Whether the workers were not given all the objects after all. This is asked once they are done.
    fn has_unsearched_objects(&self) -> bool {
        false
    }

    /// Whether prefilters are off.
    fn is_plain(&self) -> bool;
}

/// Decides, for every tool and every reader, how each input of a run is searched.
pub struct Searches {
    shown: Shown,
    /// The search that collects the sensitive outputs of all inputs, under `--mask-everywhere`.
    outputs: Option<Arc<Search>>,
}

impl Searches {
    pub fn new(policy: &Policy, shown: Shown) -> Searches {
        let spans_inputs = policy.spans_inputs && shown != Shown::NoValues;
        Searches { shown, outputs: spans_inputs.then(Arc::default) }
    }

    /// The search of the next document, unless none is needed.
    pub fn start(&self) -> Option<Search> {
        let (is_on_demand, outputs) = (self.shown == Shown::FewValues, self.outputs.clone());
        (self.shown != Shown::NoValues).then(|| Search {
            is_on_demand,
            outputs,
            ..Search::default()
        })
    }

    /// Reads a document that has been searched: now, or once the other inputs have been searched too.
    pub fn proceed<F: DocumentReader>(
        &self,
        format: &F,
        searched: F::Searched,
        feed: &mut dyn Feed<F>,
    ) -> Result<()> {
        if self.outputs.is_none() {
            return format.resume(searched, feed);
        }
        feed.postpone(searched);
        Ok(())
    }
}

#[derive(Default)]
pub struct Search {
    found: Arc<Gathering<FoundSecrets>>,
    /// No worker gets a ticket, and the document is searched by whoever first needs its secrets.
    is_on_demand: bool,
    outputs: Option<Arc<Search>>,
    own: OnceLock<Result<Arc<SecretSet>>>,
    known: OnceLock<KnownSecrets>,
    suspects: OnceLock<HashSet<u64>>,
}

/// A worker's share of a search, which ends when every ticket has been dropped.
pub struct SearchTicket(Ticket<FoundSecrets>);

impl SearchTicket {
    /// Adds what `inspect` finds to the search.
    pub fn search(&self, inspect: impl FnOnce(&mut Inspector<'_>) -> Result<()>) -> Result<()> {
        let mut found = FoundSecrets::default();
        inspect(&mut Inspector(Purpose::FindSecrets(&mut found)))?;
        if !found.is_empty() {
            self.0.add(|all| all.merge(found));
        }
        Ok(())
    }

    /// Adds the sensitive outputs of one `document` to the search of all inputs, whose ticket this is.
    pub fn share(&self, search: &Search, document: &dyn Searchable) -> Result<()> {
        let outputs = &search.own(document)?.outputs;
        self.0.add(|all| all.copied.extend(outputs.iter().cloned()));
        Ok(())
    }
}

impl Search {
    pub fn on_demand() -> Search {
        Search { is_on_demand: true, ..Search::default() }
    }

    /// The same search with nothing found yet, and on demand.
    pub fn anew_on_demand(self) -> Search {
        Search { outputs: self.outputs, ..Search::on_demand() }
    }

    pub fn has_ended(&self) -> bool {
        self.known.get().is_some()
    }

    pub fn is_on_demand(&self) -> bool {
        self.is_on_demand
    }

    /// Whether the search has concluded with no [suspicion](Inspector::suspect) of the entry at `offset`.
    /// A search on demand clears nothing.
    pub fn has_cleared(&self, offset: u64) -> bool {
        !self.is_on_demand && self.suspects.get().is_some_and(|it| !it.contains(&offset))
    }

    /// A ticket for one job, unless the search is on demand. Each must be queued before the first job
    /// that calls [`Search::secrets`], or that job would wait for ever.
    pub fn ticket(&self) -> Option<SearchTicket> {
        (!self.is_on_demand).then(|| SearchTicket(self.found.ticket()))
    }

    /// The ticket with which this document shares its outputs, if they are hidden in other inputs.
    pub fn ticket_to_share(&self) -> Option<SearchTicket> {
        self.outputs.as_ref()?.ticket()
    }

    /// The secrets to hide in the `document`. This waits for the workers that are still searching.
    #[inline]
    pub fn secrets(&self, document: &dyn Searchable) -> Result<&KnownSecrets> {
        if let Some(known) = self.known.get() {
            return Ok(known);
        }
        let mut sets = vec![Arc::clone(self.own(document)?)];
        // A lone document has its own outputs already.
        if let Some(outputs) = self.outputs.as_ref().filter(|it| it.found.issued() > 1) {
            sets.push(Arc::clone(outputs.shared()?));
        }
        Ok(self.known.get_or_init(|| KnownSecrets(sets)))
    }

    fn own(&self, document: &dyn Searchable) -> Result<&Arc<SecretSet>> {
        self.own
            .get_or_init(|| self.conclude(document).map(Arc::new))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// The sensitive outputs that all the inputs have shared.
    fn shared(&self) -> Result<&Arc<SecretSet>> {
        let set = || SecretSet::new(self.found.take().copied, HashSet::default(), Vec::new());
        self.own.get_or_init(|| Ok(Arc::new(set()))).as_ref().map_err(Clone::clone)
    }

    fn conclude(&self, document: &dyn Searchable) -> Result<SecretSet> {
        let mut found = self.found.take();
        if self.is_on_demand || document.has_unsearched_objects() {
            document.inspect_all(&mut Inspector(Purpose::FindSecrets(&mut found)))?;
        }
        let FoundSecrets { mut copied, exact, mut doubts, outputs, suspects } = found;
        _ = self.suspects.set(suspects.into_iter().collect());
        doubts.texts.retain(|text| !copied.contains(text));
        let clear = (!doubts.texts.is_empty()).then(|| document.given_in_clear(&doubts.texts));
        let mut in_code = clear.flatten().map(|it| doubts.clear_by_code(&it)).unwrap_or_default();
        // The code does not settle an output that it would clear whole, or what other stacks read of
        // one. Those leaves are judged as in JSON.
        let whole = in_code.whole_outputs();
        let is_shared = |text: &String| self.outputs.is_some() && outputs.contains(text);
        in_code.texts.retain(|text| whole.contains(text) || is_shared(text));
        clear_shown(&mut doubts, document)?;
        clear_shown(&mut in_code, document)?;
        copied.extend(doubts.texts);
        copied.extend(in_code.texts.intersection(&whole).cloned());
        let is_secret = |text: &String| copied.contains(text) || in_code.texts.contains(text);
        let outputs = outputs.into_iter().filter(is_secret).collect();
        Ok(SecretSet::new(copied, exact, outputs))
    }
}

/// Drops the doubts that the document's resources show.
fn clear_shown(doubts: &mut Doubts, document: &dyn Searchable) -> Result<()> {
    if doubts.texts.is_empty() {
        return Ok(());
    }
    let texts = doubts.texts.iter().map(String::as_str);
    let spellings = (!document.is_plain()).then(|| Copies::of(texts));
    document.inspect_all(&mut Inspector(Purpose::ClearDoubts(doubts, spellings)))
}
