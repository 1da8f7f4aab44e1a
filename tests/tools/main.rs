//! The tests of the tools, as one program, since each further one costs a link.

#[path = "../support/extremes.rs"]
mod extremes;
#[path = "../support/loopback.rs"]
mod loopback;
#[path = "../support/mod.rs"]
mod support;

mod compare;
mod files;
mod filter;
mod flatten;
mod gates;
mod input;
mod manual;
mod outputs;
mod properties;
mod public;
mod secrets;
mod sources;
mod state;
mod stress;
mod view;
