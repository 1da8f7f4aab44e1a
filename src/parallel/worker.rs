//! Starts a worker thread.

use std::{io, thread};

use rayon::ThreadBuilder;

/// Room for the deepest value inside the deepest embedded document. Only touched pages cost.
const STACK: usize = 32 << 20;

#[cfg(not(target_os = "linux"))]
pub fn start(worker: ThreadBuilder) -> io::Result<()> {
    thread::Builder::new().stack_size(STACK).spawn(|| worker.run()).map(drop)
}

/// Starts a worker on another core than the caller's. Linux may queue a new thread behind its parent
/// while another core is idle, and move it only some milliseconds later, when a saved plan has been
/// read. So the parent yields, and the worker moves itself.
#[cfg(target_os = "linux")]
pub fn start(worker: ThreadBuilder) -> io::Result<()> {
    let parent_core = rustix::thread::sched_getcpu();
    thread::Builder::new().stack_size(STACK).spawn(move || {
        // The move fails if no other core is allowed, which only delays the worker.
        _ = leave_core(parent_core);
        worker.run();
    })?;
    thread::yield_now();
    Ok(())
}

/// Moves this thread off a core. Afterwards it may again run on every core that it could before.
#[cfg(target_os = "linux")]
fn leave_core(core: usize) -> io::Result<()> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

    if sched_getcpu() == core && core < CpuSet::MAX_CPU {
        let allowed = sched_getaffinity(None)?;
        let mut others = allowed;
        others.unset(core);
        sched_setaffinity(None, &others)?;
        sched_setaffinity(None, &allowed)?;
    }
    Ok(())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use rustix::thread::{sched_getaffinity, sched_getcpu};

    #[test]
    fn a_thread_that_has_moved_keeps_its_allowed_cores() {
        let allowed = sched_getaffinity(None).unwrap();
        _ = super::leave_core(sched_getcpu());
        assert!(sched_getaffinity(None).unwrap() == allowed);
    }
}
