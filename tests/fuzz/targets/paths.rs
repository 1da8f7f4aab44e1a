//! Paths, addresses, patterns and templates. The input is two texts with a NUL between them.

#![no_main]

use tfpipe::internal::Template;
use tfpipe::internal::{
    Pattern, Step, block_of, module_of, parse_path, push_instance_key, push_key, push_label,
    shape_of,
};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (one, other) = text.split_once('\0').unwrap_or((text, "a"));
    assert!(one.ends_with(parse_path(one).1));
    let _ = (Template::new(one), module_of(one), block_of(one), shape_of(one));
    let pattern = Pattern::new(one, other.len() % 2 == 0);
    assert!(pattern.covers(other) || !pattern.matches(other));
    let _ = pattern.goes_below(other);

    let mut path = String::new();
    push_key(&mut path, one);
    let above = path.clone();
    push_label(&mut path, "name", other);
    push_key(&mut path, other);
    let steps = vec![
        Step::Key(one.into()),
        Step::Label("name".into(), other.into()),
        Step::Key(other.into()),
    ];
    assert_eq!(parse_path(&path), (steps, ""));
    assert!(Pattern::new(&above, false).covers(&path));
    assert!(above.ends_with('*') || Pattern::new(&path, false).goes_below(&above).is_some());

    let mut module = "module.m".to_owned();
    push_instance_key(&mut module, one);
    let mut address = format!("{module}.t.n");
    push_instance_key(&mut address, other);
    assert_eq!((module_of(&address), &*block_of(&address)), (Some(&*module), "module.m.t.n"));
});
