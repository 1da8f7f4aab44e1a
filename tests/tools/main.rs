//! The tests of the tools, as one program, since each further one costs a link.

#[path = "../support/extremes.rs"]
mod extremes;
#[path = "../support/loopback.rs"]
mod loopback;
#[path = "../support/pairs.rs"]
mod pairs;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/zips.rs"]
mod zips;

mod cat;
mod compare;
mod files;
mod filter;
mod flatten;
mod gates;
mod input;
mod manual;
mod moved;
mod outputs;
mod packed;
mod properties;
mod public;
mod queries;
mod review;
mod rules;
mod saved;
mod secrets;
mod sources;
mod stacks;
mod state;
mod stress;
mod trees;
mod view;
