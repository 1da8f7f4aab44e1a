//! Saved plans: no panic in the zip or in what it holds, and whatever is written is JSON.

#![no_main]

use std::io::Cursor;

use tfpipe::internal::saved_plan_as_json;
use tfpipe::{PlanOptions, read_plan};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut options = PlanOptions::default();
    (options.threads, options.unchanged, options.drift) = (1, true, true);
    if bytes.starts_with(b"PK") {
        let _ = read_plan("-", Cursor::new(bytes.to_vec()), &options, drop);
    // The checksum would keep nearly every mutation from the decoders, so they are also fed directly.
    } else if let Ok(json) = saved_plan_as_json(bytes.to_vec(), bytes.len().is_multiple_of(5)) {
        serde_json::from_str::<&serde_json::value::RawValue>(&json).expect("the plan is JSON");
        let _ = read_plan("-", Cursor::new(json), &options, drop);
    }
});
