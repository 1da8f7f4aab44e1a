//! States in PostgreSQL.

mod connection;
mod options;
mod socket;
mod table;

pub use table::open;
