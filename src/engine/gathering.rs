//! A value that several jobs add to, and that a later job takes once they are all done.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::parallel::briefly;

#[derive(Default)]
pub struct Gathering<T> {
    progress: Mutex<Progress<T>>,
    has_ended: Condvar,
}

#[derive(Default)]
struct Progress<T> {
    value: T,
    issued: usize,
    returned: usize,
    is_awaited: bool,
}

/// One job's right to add to a gathering. A job that never runs returns it too, by dropping it.
pub struct Ticket<T>(Arc<Gathering<T>>);

impl<T> Gathering<T> {
    pub fn ticket(self: &Arc<Self>) -> Ticket<T> {
        self.progress().issued += 1;
        Ticket(Arc::clone(self))
    }

    pub fn issued(&self) -> usize {
        self.progress().issued
    }

    /// Waits for every ticket. Jobs start in order, so a job may call this if it was queued after them.
    pub fn take(&self) -> T
    where
        T: Default,
    {
        let ended = || Some(self.progress()).filter(|it| it.returned == it.issued);
        let mut progress = briefly(ended).unwrap_or_else(|| self.progress());
        progress.is_awaited = true;
        let ended = self.has_ended.wait_while(progress, |it| it.returned < it.issued);
        std::mem::take(&mut ended.unwrap_or_else(PoisonError::into_inner).value)
    }

    fn progress(&self) -> MutexGuard<'_, Progress<T>> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Ticket<T> {
    pub fn add(&self, add: impl FnOnce(&mut T)) {
        add(&mut self.0.progress().value);
    }
}

impl<T> Drop for Ticket<T> {
    fn drop(&mut self) {
        let mut progress = self.0.progress();
        progress.returned += 1;
        // A wake-up costs a system call, so it is made only for a job that waits.
        if progress.returned == progress.issued && progress.is_awaited {
            self.0.has_ended.notify_all();
        }
    }
}
