//! The first pass's notes on a state, so that the second pass need not scan it. Each worker then reads
//! its resources itself, which brings them straight into its own cache.

use std::ops::Range;

use crate::error::Result;
use crate::json::{OwnedPiece, Piece, invalid_entry, length};
use crate::saved::Release;

/// Enough resources to fill a batch.
const RUN: u64 = 128 << 10;
/// The lengths of this many resources take 2 MiB. Those of any more are found again.
const MAX_LENGTHS: usize = 512 << 10;

#[derive(Default)]
pub struct StateNotes {
    pub runs: Vec<ResourceRun>,
    /// The outputs, if the tool reads them.
    pub outputs: Vec<(String, OwnedPiece)>,
    /// Whether the tool reads objects that are in no run, as those of `show -json` are.
    pub has_gap: bool,
    resources: usize,
    /// Whether the next resource may join the last run.
    is_open: bool,
}

/// Some neighbouring resources of a raw state, with the commas between them.
pub struct ResourceRun {
    pub release: Release,
    pub range: Range<u64>,
    /// Whether the run is a single resource that is too large for one job, and so is fed in parts.
    pub is_large: bool,
    lengths: Vec<u32>,
}

impl StateNotes {
    pub fn add_resource(&mut self, release: Release, range: Range<u64>, is_large: bool) {
        let follows = std::mem::replace(&mut self.is_open, !is_large) && !is_large;
        if !follows || self.runs.last().is_none_or(|run| range.end - run.range.start > RUN) {
            let (range, lengths) = (range.clone(), Vec::new());
            self.runs.push(ResourceRun { release, range, is_large, lengths });
        }
        self.resources += 1;
        if let Some(run) = self.runs.last_mut() {
            run.range.end = range.end;
            run.lengths.extend(
                (self.resources <= MAX_LENGTHS).then_some((range.end - range.start) as u32),
            );
        }
    }

    pub fn end_list(&mut self) {
        self.is_open = false;
    }
}

impl ResourceRun {
    /// Gives `take` each resource, given the run's `bytes`. An error's offset counts from their start.
    pub fn each(&self, bytes: &[u8], mut take: impl FnMut(Piece<'_>) -> Result<()>) -> Result<()> {
        let (mut rest, mut known) = (bytes, self.lengths.iter());
        while !rest.is_empty() {
            let start = (bytes.len() - rest.len()) as u64;
            let size = known.next().map(|&it| it as usize).or_else(|| length(rest));
            // `length` finds no end for a number or a word that is the run's last element.
            let bytes = rest.split_off(..size.unwrap_or(rest.len())).ok_or_else(invalid_entry)?;
            take(Piece { bytes, offset: self.range.start + start })
                .map_err(|error| error.at(start))?;
            rest = rest.trim_ascii_start().get(1..).unwrap_or_default().trim_ascii_start();
        }
        Ok(())
    }
}
