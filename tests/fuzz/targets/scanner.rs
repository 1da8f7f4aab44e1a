//! The scanner against its plain twin, and the parser against serde_json.

#![no_main]

use serde_json::Value;
use tfpipe::internal::{Parser, Scanner, push_value};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&first, rest)) = bytes.split_first() else { return };
    let expected = Scanner::plain(&mut { Scanner::OPENED }, rest);
    let (early, late) = rest.split_at(rest.len() / 3);
    for scan in [Scanner::find_end, Scanner::portable] {
        let mut scanner = Scanner::OPENED;
        let found = scan(&mut scanner, early)
            .or_else(|| scan(&mut scanner, late).map(|end| early.len() + end));
        assert_eq!(found, expected);
    }

    let mut parser = Parser::default();
    match (serde_json::from_slice::<Value>(bytes), parser.parse(bytes)) {
        (Ok(theirs), Ok(document)) => {
            if b"[{".contains(&first) {
                assert_eq!(expected, Some(rest.trim_ascii_end().len()));
            }
            let mut ours = String::new();
            push_value(&mut ours, document.root());
            assert_eq!(
                serde_json::from_str::<Value>(&ours).expect("what we write is JSON"),
                theirs
            );
        }
        (Ok(_), Err(error)) => panic!("we refuse JSON: {error}"),
        // serde_json has limits of its own.
        (Err(error), Ok(_)) => assert!(
            ["out of range", "recursion limit"]
                .iter()
                .any(|limit| error.to_string().contains(limit)),
            "we accept: {error}"
        ),
        (Err(_), Err(_)) => {}
    }
});
