//! An ordered, bounded map: jobs go in one by one, and their results come out in the same order.
//!
//! The calling thread counts as one of the threads. It leaves the jobs to a rayon pool while few are
//! waiting, and otherwise does the oldest itself, so no core idles and none is shared. What is in
//! flight is bounded in number and in bytes. Jobs start in the order of their submission, so one may
//! wait for an earlier one.

mod worker;

use std::collections::VecDeque;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Mutex, PoisonError};
use std::thread;

use rayon::{Scope, ThreadBuilder, ThreadPoolBuilder};

use crate::error::{Code, Error, Result};

/// This many waiting jobs keep a worker busy while the caller does a job of its own.
const WAITING_PER_WORKER: usize = 2;
const MAX_BYTES_IN_FLIGHT: usize = 4 << 20;
const MAX_RESULTS_WAITING: usize = 256;
/// How often [`briefly`] tries, which takes a fraction of a millisecond.
const ATTEMPTS: usize = 500;

/// How many threads to use when `asked` for that many; 0 leaves it to us.
pub fn threads(asked: usize) -> usize {
    // One thread reads, and it cannot feed more than a few.
    let cores = || thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
    if asked == 0 { cores() } else { asked.min(MAX_RESULTS_WAITING) }
}

/// Tries for a moment, for a caller that would otherwise sleep. To wake a thread takes longer than
/// many of the waits in a run of a few milliseconds.
pub fn briefly<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    (0..ATTEMPTS).find_map(|_| {
        attempt().or_else(|| {
            thread::yield_now();
            None
        })
    })
}

/// Where a producer puts its jobs.
pub trait Queue<Job> {
    /// Starts the threads now, so that they are ready when the first job comes.
    fn start_threads(&mut self) -> Result<()>;

    /// Adds a job that holds `weight` bytes. It fails when the consumer has.
    fn submit(&mut self, job: Job, weight: usize) -> Result<()>;

    /// Adds a last job, for which no thread is started, and has every result consumed.
    fn drain_with(&mut self, job: Job) -> Result<()>;
}

/// Runs `work` on every job that `produce` submits, and gives each result to `consume`, in order.
pub fn map<Job: Send, Done: Send>(
    threads: usize,
    produce: impl FnOnce(&mut dyn Queue<Job>) -> Result<()>,
    work: impl Fn(Job) -> Done + Sync,
    mut consume: impl FnMut(Done) -> Result<()>,
) -> Result<()> {
    let (workers, consume) = (threads.saturating_sub(1), &mut consume);
    let jobs = &WaitingJobs { jobs: Mutex::default(), work: &work };
    if workers == 0 {
        return OrderedQueue::new(None, jobs, consume).run(produce);
    }
    // The threads start with the first job that is submitted, which a small input never has.
    let mut unstarted = Vec::new();
    let builder = ThreadPoolBuilder::new().num_threads(workers).spawn_handler(|thread| {
        unstarted.push(thread);
        Ok(())
    });
    builder.build().map_err(cannot_start)?.in_place_scope(|scope| {
        let pool = Pool { scope, room: workers * WAITING_PER_WORKER, unstarted };
        OrderedQueue::new(Some(pool), jobs, consume).run(produce)
    })
}

/// Runs `work` on runs of `items` that are at most `length` long, and gives each result to `consume`, in order.
pub fn map_chunks<Item: Sync, Done: Send>(
    threads: usize,
    items: &[Item],
    length: usize,
    work: impl Fn(&[Item]) -> Done + Sync,
    mut consume: impl FnMut(Done),
) -> Result<()> {
    let mut chunks = items.chunks(length);
    let last = chunks.next_back();
    map(
        threads,
        |queue| {
            chunks.try_for_each(|chunk| queue.submit(chunk, 0))?;
            last.map_or(Ok(()), |chunk| queue.drain_with(chunk))
        },
        work,
        |done| {
            consume(done);
            Ok(())
        },
    )
}

fn cannot_start(error: impl Display) -> Error {
    Error::new(Code::Io, format!("cannot start threads: {error}. Try -j 1"))
}

/// The jobs that no thread has started, oldest first, each with the way back for its result.
struct WaitingJobs<'w, Job, Done> {
    jobs: Mutex<VecDeque<(Job, SyncSender<thread::Result<Done>>)>>,
    work: &'w (dyn Fn(Job) -> Done + Sync),
}

impl<Job, Done> WaitingJobs<'_, Job, Done> {
    /// Queues a job. Returns where its result will arrive, and how many jobs are waiting.
    fn add(&self, job: Job) -> (Receiver<thread::Result<Done>>, usize) {
        let (sender, receiver) = sync_channel(1);
        let mut jobs = self.jobs.lock().unwrap_or_else(PoisonError::into_inner);
        jobs.push_back((job, sender));
        (receiver, jobs.len())
    }

    /// Runs the oldest waiting job on this thread. False if no job is waiting.
    fn do_oldest(&self) -> bool {
        let oldest = self.jobs.lock().unwrap_or_else(PoisonError::into_inner).pop_front();
        let Some((job, sender)) = oldest else { return false };
        // A panic goes to the caller, lest a missing result pass for an empty one.
        let outcome = catch_unwind(AssertUnwindSafe(|| (self.work)(job)));
        // Nobody listens once the consumer has failed.
        _ = sender.send(outcome);
        true
    }
}

struct Pool<'l, 'scope> {
    scope: &'l Scope<'scope>,
    /// How many jobs may wait before the calling thread does one.
    room: usize,
    unstarted: Vec<ThreadBuilder>,
}

struct OrderedQueue<'l, 'scope, Job, Done> {
    pool: Option<Pool<'l, 'scope>>,
    waiting: &'scope WaitingJobs<'scope, Job, Done>,
    consume: &'l mut dyn FnMut(Done) -> Result<()>,
    /// The results not yet consumed, oldest first, each with its job's weight.
    results: VecDeque<(Receiver<thread::Result<Done>>, usize)>,
    weight: usize,
}

impl<'l, 'scope, Job: Send, Done: Send> OrderedQueue<'l, 'scope, Job, Done> {
    fn new(
        pool: Option<Pool<'l, 'scope>>,
        waiting: &'scope WaitingJobs<'scope, Job, Done>,
        consume: &'l mut dyn FnMut(Done) -> Result<()>,
    ) -> Self {
        OrderedQueue { pool, waiting, consume, results: VecDeque::new(), weight: 0 }
    }

    fn run(mut self, produce: impl FnOnce(&mut dyn Queue<Job>) -> Result<()>) -> Result<()> {
        produce(&mut self)?;
        self.drain()
    }

    fn drain(&mut self) -> Result<()> {
        while self.consume_oldest(true)? {}
        Ok(())
    }

    /// False if there is no result, or if it is not ready and the caller will not `wait`.
    /// A caller that waits does the waiting jobs meanwhile.
    fn consume_oldest(&mut self, wait: bool) -> Result<bool> {
        let Some((receiver, weight)) = self.results.front() else { return Ok(false) };
        let mut outcome = receiver.try_recv().ok();
        while wait && outcome.is_none() && self.waiting.do_oldest() {
            outcome = receiver.try_recv().ok();
        }
        let Some(outcome) = outcome.or_else(|| wait.then(|| receiver.recv().ok())?) else {
            return Ok(false);
        };
        self.weight -= weight;
        self.results.pop_front();
        (self.consume)(outcome.unwrap_or_else(|panic| resume_unwind(panic))).map(|()| true)
    }
}

impl<Job: Send, Done: Send> Queue<Job> for OrderedQueue<'_, '_, Job, Done> {
    fn start_threads(&mut self) -> Result<()> {
        let mut unstarted = self.pool.iter_mut().flat_map(|pool| pool.unstarted.drain(..));
        unstarted.try_for_each(worker::start).map_err(cannot_start)
    }

    fn submit(&mut self, job: Job, weight: usize) -> Result<()> {
        let waiting = self.waiting;
        let (receiver, count) = waiting.add(job);
        self.results.push_back((receiver, weight));
        self.weight += weight;
        match &mut self.pool {
            Some(pool) if count <= pool.room => {
                pool.scope.spawn(|_| _ = waiting.do_oldest());
                self.start_threads()?;
            }
            _ => _ = waiting.do_oldest(),
        }
        loop {
            let full =
                self.weight > MAX_BYTES_IN_FLIGHT || self.results.len() > MAX_RESULTS_WAITING;
            if !self.consume_oldest(full)? {
                return Ok(());
            }
        }
    }

    fn drain_with(&mut self, job: Job) -> Result<()> {
        self.results.push_back((self.waiting.add(job).0, 0));
        self.drain()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn results_keep_their_order_and_few_are_in_flight() {
        for threads in [1, 2, 5] {
            let consumed = Cell::new(0);
            let produce = |queue: &mut dyn Queue<usize>| {
                (0..2000).try_for_each(|job| {
                    assert!(job - consumed.get() <= 4, "{threads} threads");
                    queue.submit(job, MAX_BYTES_IN_FLIGHT / 4)
                })
            };
            let consume = |done| {
                assert_eq!(done, consumed.replace(consumed.get() + 1) * 2);
                Ok(())
            };
            map(threads, produce, |job| job * 2, consume).unwrap();
            assert_eq!(consumed.get(), 2000);
        }
    }

    #[test]
    fn a_job_may_wait_for_all_earlier_ones() {
        for threads in [1, 2, 5] {
            let (ended, has_ended) = (Mutex::new(0), std::sync::Condvar::new());
            let work = |jobs: &[usize]| {
                let mut ended =
                    has_ended.wait_while(ended.lock().unwrap(), |it| *it < jobs[0]).unwrap();
                *ended += jobs.len();
                has_ended.notify_all();
                jobs.to_vec()
            };
            let (jobs, mut consumed) = (Vec::from_iter(0..1000), Vec::new());
            map_chunks(threads, &jobs, 3, work, |done| consumed.extend(done)).unwrap();
            assert_eq!(consumed, jobs);
        }
    }

    #[test]
    fn a_failed_consumer_stops_the_producer() {
        let produce = |queue: &mut dyn Queue<u64>| (0..).try_for_each(|job| queue.submit(job, 1));
        let error = map(3, produce, |job| job, |_| Err(Error::new(Code::Io, "full"))).unwrap_err();
        assert_eq!(error.message(), "full");
    }
}
