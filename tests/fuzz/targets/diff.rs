//! The diff and the mask. The input's lines are `before`, `after`, the three masks and `replace_paths`.

#![no_main]

use std::io::Cursor;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use tfpipe::internal::parse_path;
use tfpipe::{Change, PlanOptions, read_plan};

/// The long strings that a mask covers.
fn secrets<'a>(value: &'a Value, mask: &Value, found: &mut Vec<&'a str>) {
    let part = |own: &Value| if mask == true { json!(true) } else { own.clone() };
    match value {
        Value::String(text) if mask == true && text.len() >= 6 => found.push(text),
        Value::Array(elements) => elements
            .iter()
            .enumerate()
            .for_each(|(index, element)| secrets(element, &part(&mask[index]), found)),
        Value::Object(members) => {
            members.iter().for_each(|(key, member)| secrets(member, &part(&mask[key]), found))
        }
        _ => {}
    }
}

/// serde_json tells `1` from `1.0`.
fn equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| equal(a, b))
        }
        _ => a == b,
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut lines = text.lines().map(|line| serde_json::from_str(line).unwrap_or(Value::Null));
    let [before, after, unknown, before_mask, after_mask, replace] =
        std::array::from_fn(|_| lines.next().unwrap_or_default());
    let change = json!({
        "actions": ["update"], "before": {"a": before}, "after": {"a": after}, "after_unknown": {"a": unknown},
        "before_sensitive": {"a": before_mask}, "after_sensitive": {"a": after_mask}, "replace_paths": replace,
    });
    let plan = json!({"resource_changes": [{"address": "a.b", "change": change}]}).to_string();
    let (mut options, mut attributes) = (PlanOptions::default(), Vec::new());
    options.threads = 1;
    read_plan("-", Cursor::new(plan), &options, |change| attributes = change.attributes)
        .expect("a plan");

    let is_invisible = matches!(&attributes[..], [only] if only.change == Change::Invisible);
    assert!(!attributes.is_empty() && (equal(&before, &after) || !is_invisible));
    let mut hidden = Vec::new();
    secrets(&before, &before_mask, &mut hidden);
    secrets(&after, &after_mask, &mut hidden);
    // Others could come about from the output's own punctuation and words.
    hidden.retain(|secret| secret.bytes().all(|byte| byte.is_ascii_uppercase()));
    for attribute in attributes {
        assert_eq!(parse_path(attribute.path.as_str()).1, "");
        for value in [&attribute.before, &attribute.after] {
            serde_json::from_str::<&RawValue>(value.as_json()).expect("a value is JSON");
        }
        let shown = format!("{} {} {}", attribute.path, attribute.before, attribute.after);
        assert!(!hidden.iter().any(|secret| shown.contains(secret)), "{shown}");
    }
});
