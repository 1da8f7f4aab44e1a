//! States in Kubernetes secrets.

mod kubectl;
mod secrets;

pub use secrets::open;
