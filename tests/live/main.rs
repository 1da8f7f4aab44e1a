//! The tests that need real programs, such as Terraform. `.ci/run` installs those, and runs these.

#[path = "../support/loopback.rs"]
mod loopback;
#[path = "../support/pairs.rs"]
mod pairs;
#[path = "../support/mod.rs"]
mod support;

mod consumers;
mod monorepo;
mod moved;
mod remote;
mod rules;
mod saved;
mod states;
mod terraform;
