//! Has a worker go through the `prior_state` of a large file of plan JSON, while the reading thread
//! skips `planned_values`. Each is a quarter of the file, and gives the workers almost nothing to do.
//!
//! The worker can only guess where the section starts. Its result counts if the reading thread
//! later finds the section at that very offset, and otherwise that thread scans the section itself.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use memchr::memmem;

use super::json::{CutPriorState, JsonPlan, JsonScan};
use super::prior_objects::PriorObjects;
use crate::error::{Code, Error};
use crate::input::{FileReader, LocalFile};
use crate::json::{Piece, Splitter};

/// In a smaller file the guess would take about as long as it saves.
const MIN_FILE: u64 = 4 << 20;
/// The most bytes of outputs and data sources that are held for the reading thread.
const MAX_HELD: usize = 4 << 20;
/// From each stride of the file, this many bytes are sampled.
const SAMPLE: usize = 8 << 10;
const STRIDE: usize = 256 << 10;
/// Every change has this key, and no section after the changes does.
const IN_A_CHANGE: &[u8] = b"\"before_sensitive\":";
const KEY: &[u8] = b"\"prior_state\":";

/// The worker's job.
pub struct ScanAhead {
    file: Arc<LocalFile>,
    is_search: bool,
    result: SyncSender<(u64, CutPriorState)>,
}

/// The reading thread's end of that job.
pub struct AwaitedState(Receiver<(u64, CutPriorState)>);

impl ScanAhead {
    /// `None` if the file is too small for it, or if it must be read to its end, as stdin must.
    pub fn of(file: &Arc<LocalFile>, is_search: bool) -> Option<(ScanAhead, AwaitedState)> {
        file.size().filter(|&size| size >= MIN_FILE && !file.is_shared())?;
        let (result, awaited) = sync_channel(1);
        Some((ScanAhead { file: Arc::clone(file), is_search, result }, AwaitedState(awaited)))
    }

    /// A fault gives no result, so that the reading thread meets it in its turn.
    pub fn run(&self) {
        _ = self.scan().map(|cut| self.result.send(cut));
    }

    fn scan(&self) -> Option<(u64, CutPriorState)> {
        self.file.is_plain_text().ok()?.then_some(())?;
        let (mut section, mut rest) = (self.file.open().ok()?, self.file.open().ok()?);
        let start = guess_start(&section, self.file.size()?)?;
        section.position = start;
        let (mut parts, mut held, objects) = (Vec::new(), 0, PriorObjects::default());
        let take = &mut |part, json: Piece<'_>, _: &JsonPlan| {
            held += json.bytes.len() + size_of_val(&part);
            let keep = || parts.push((part, json.keep()));
            (held <= MAX_HELD).then(keep).ok_or_else(|| Error::new(Code::Limit, "too much to hold"))
        };
        let mut scan =
            JsonScan { prior_objects: Some(&objects), ..JsonScan::new(self.is_search, take) };
        let mut splitter = Splitter::starting_at(section, start);
        scan.prior_state(&mut splitter).ok()?;
        rest.position = splitter.offset();
        let sensitive_outputs = scan.plan.sensitive_outputs;
        Some((start, CutPriorState { parts, sensitive_outputs, objects, rest }))
    }
}

impl AwaitedState {
    /// Waits for the job, and gives its result if that is of the section at `offset`.
    pub fn at(&self, offset: u64) -> Option<CutPriorState> {
        self.0.recv().ok().filter(|(start, _)| *start == offset).map(|(_, cut)| cut)
    }
}

/// Samples the file backwards until it meets a change, and gives the offset after the next [`KEY`].
fn guess_start(file: &FileReader, size: u64) -> Option<u64> {
    let mut buffer = vec![0; SAMPLE + KEY.len()];
    let mut end_of = |text: &[u8], start: u64| {
        let length = (size - start).min(buffer.len() as u64) as usize;
        file.read_exact_at(&mut buffer[..length], start).ok()?;
        memmem::find(&buffer[..length], text).map(|at| start + (at + text.len()) as u64)
    };
    let strides = (0..size.div_ceil(STRIDE as u64)).map(|it| it * STRIDE as u64);
    let change = strides.rev().find_map(|start| end_of(IN_A_CHANGE, start))?;
    (change..size).step_by(SAMPLE).find_map(|start| end_of(KEY, start))
}
