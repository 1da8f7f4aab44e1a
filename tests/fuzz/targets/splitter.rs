//! Whole documents: no panic, the same result however they arrive, and serde_json's entries.

#![no_main]

use std::io::{Cursor, Read};

use serde_json::Value;
use tfpipe::{Code, PlanOptions, StateOptions, read_plan, read_state};

struct Dripping(Cursor<Vec<u8>>, u64);

impl Read for Dripping {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.0).take(self.1).read(buffer)
    }
}

fn addresses(bytes: &[u8], step: u64) -> Result<Vec<String>, Code> {
    let (mut options, mut addresses) = (PlanOptions::default(), Vec::new());
    (options.threads, options.unchanged, options.allow_errored) = (1, true, true);
    let read = read_plan("-", Dripping(Cursor::new(bytes.to_vec()), step), &options, |change| {
        if change.source == tfpipe::Source::Plan && !change.address.starts_with("output.") {
            addresses.push(change.address);
        }
    });
    read.map(|_| addresses).map_err(|error| error.code())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let ours = addresses(bytes, u64::MAX);
    assert_eq!(ours.clone().ok(), addresses(bytes, 1 + bytes.len() as u64 % 97).ok());
    if let Ok(plan) = serde_json::from_slice::<Value>(bytes) {
        assert_ne!(ours, Err(Code::Truncated));
        // Of a repeated key serde_json keeps the last, where we list both.
        let is_repeated = String::from_utf8_lossy(bytes).matches("resource_changes").count() > 1;
        if let (Ok(ours), false) = (ours, is_repeated) {
            let entries = plan["resource_changes"].as_array().into_iter().flatten();
            let theirs = entries.filter_map(|entry| entry["address"].as_str());
            assert!(theirs.filter(|address| !address.starts_with("output.")).eq(&ours));
        }
    }
    let mut options = StateOptions::default();
    options.threads = 1;
    let _ = read_state("-", Cursor::new(bytes.to_vec()), &options, |instance| {
        serde_json::from_str::<&serde_json::value::RawValue>(instance.values.as_json())
            .expect("values are JSON");
    });
});
