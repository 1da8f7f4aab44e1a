//! Buffers that are used again. One that was just written is still in the cache, and has grown to
//! the size that the job needs.

use std::sync::Mutex;

const MAX_SPARES: usize = 64;
/// One huge entry must not leave a huge buffer behind.
const MAX_CAPACITY: usize = 1 << 20;

pub struct Spares<T>(Mutex<Vec<T>>);

impl<T: Default> Spares<T> {
    pub const fn new() -> Spares<T> {
        Spares(Mutex::new(Vec::new()))
    }

    /// The buffer that was given back last, or a new one.
    pub fn take(&self) -> T {
        self.0.lock().ok().and_then(|mut spares| spares.pop()).unwrap_or_default()
    }

    pub fn give_back(&self, capacity: usize, emptied: T) {
        if (1..=MAX_CAPACITY).contains(&capacity)
            && let Ok(mut spares) = self.0.lock()
            && spares.len() < MAX_SPARES
        {
            spares.push(emptied);
        }
    }
}
