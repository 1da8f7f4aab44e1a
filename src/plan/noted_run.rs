//! The first pass's notes on a run of changes in plan JSON, so that the second pass reads only the changes that give rows.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use super::entry::EntryKind;
use super::json_entry::{JsonEntry, each_entry};
use super::usual_change::{RunEnvelopes, unpack_all};
use crate::engine::SharedReplay;
use crate::error::Result;

/// The envelopes of this many changes take 5 MiB. Those of any more are found again in the second pass.
const MAX_ENVELOPES: usize = 48 << 10;
/// Spans that lie closer than this are read at once, since a system call costs as much as a few pages.
const NEAR: u32 = 4 << 10;

pub struct NotedRun {
    pub kind: EntryKind,
    /// Where the run lies in its input.
    pub range: Range<u64>,
    /// Missing until the search has been through the run, or if every entry is needed.
    rows: OnceLock<RowEntries>,
    /// How many envelopes all the runs of the plan have kept.
    kept: Arc<AtomicUsize>,
}

/// The entries of a run that give rows.
#[derive(Default)]
pub struct RowEntries {
    spans: Vec<RowSpan>,
    envelopes: RunEnvelopes,
    /// Whether the last entry gave a row.
    is_open: bool,
}

/// Some neighbouring entries of a run.
struct RowSpan {
    range: Range<u32>,
    count: u32,
    /// The search has found that none of them has a secret of its own.
    lacks_secrets: bool,
}

impl RowEntries {
    pub fn add(&mut self, entry: &JsonEntry<'_>, gives_row: bool, lacks_secrets: bool) {
        let follows = std::mem::replace(&mut self.is_open, gives_row);
        let range = entry.range.start as u32..entry.range.end as u32;
        match self.spans.last_mut() {
            _ if !gives_row => return,
            Some(last) if follows && last.lacks_secrets == lacks_secrets => {
                (last.range.end, last.count) = (range.end, last.count + 1)
            }
            _ => self.spans.push(RowSpan { range, count: 1, lacks_secrets }),
        }
        self.envelopes.add(entry.envelope, entry.json.len());
    }
}

impl NotedRun {
    /// `earlier` is another run of the same plan.
    pub fn new(kind: EntryKind, range: Range<u64>, earlier: Option<&NotedRun>) -> NotedRun {
        let kept = earlier.map(|it| Arc::clone(&it.kept)).unwrap_or_default();
        NotedRun { kind, range, rows: OnceLock::new(), kept }
    }

    pub fn set_rows(&self, mut rows: RowEntries) {
        let envelopes = &mut rows.envelopes.packed;
        let has_room = self.kept.fetch_add(envelopes.len(), Ordering::Relaxed) < MAX_ENVELOPES;
        // A copy has no spare room, while a list that shrinks may keep it.
        *envelopes = if has_room { envelopes.clone() } else { Vec::new() };
        rows.spans.shrink_to_fit();
        _ = self.rows.set(rows);
    }

    /// How many bytes there are to read again, as far as the search has told by now.
    pub fn size(&self) -> usize {
        let sum = |rows: &RowEntries| rows.spans.iter().map(|it| it.range.len()).sum();
        self.rows.get().map_or((self.range.end - self.range.start) as usize, sum)
    }

    /// Reads the run again, and gives `take` at least those entries that give rows.
    pub fn read(
        &self,
        replay: &SharedReplay,
        mut take: impl FnMut(&mut JsonEntry<'_>) -> Result<()>,
    ) -> Result<()> {
        let Some(level) = self.kind.level() else { return Ok(()) };
        let Some(rows) = self.rows.get() else {
            let take_all = |run: &[u8]| each_entry(&self.kind, level, run, &[], take);
            return replay.read(self.range.clone(), take_all);
        };
        let (unpacked, start) = (unpack_all(&rows.envelopes.packed), self.range.start);
        let mut envelopes = unpacked.as_slice();
        for near in rows.spans.chunk_by(|a, b| b.range.start - a.range.end < NEAR) {
            let (first, end) = (near[0].range.start, near[near.len() - 1].range.end);
            replay.read(start + u64::from(first)..start + u64::from(end), |bytes| {
                for &RowSpan { ref range, count, lacks_secrets } in near {
                    let json = &bytes[(range.start - first) as usize..(range.end - first) as usize];
                    each_entry(&self.kind, level, json, envelopes, |entry| {
                        entry.lacks_secrets = lacks_secrets;
                        take(entry)
                    })
                    .map_err(|error| error.at(range.start.into()))?;
                    envelopes = envelopes.get(count as usize..).unwrap_or_default();
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
