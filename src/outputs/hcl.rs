//! A JSON value as an HCL expression that has no part left to evaluate.

use crate::error::Result;
use crate::json::{Kind, Parser, Value, push_value};
use crate::path::push_hcl_string;

/// Each element and each member gets a line, so that two exports can be compared with diff.
pub fn expression(json: &str) -> Result<String> {
    let (mut parser, mut hcl) = (Parser::default(), String::new());
    push(&mut hcl, parser.parse(json.as_bytes())?.root(), 0);
    Ok(hcl)
}

fn push(hcl: &mut String, value: Value<'_>, depth: usize) {
    let new_line = |hcl: &mut String, depth| hcl.extend(["\n", &"  ".repeat(depth)]);
    match value.kind() {
        Kind::String(text) => push_hcl_string(hcl, text),
        Kind::Array if value.width() > 0 => {
            hcl.push('[');
            for element in value.elements() {
                new_line(hcl, depth + 1);
                push(hcl, element, depth + 1);
                hcl.push(',');
            }
            new_line(hcl, depth);
            hcl.push(']');
        }
        Kind::Object if value.width() > 0 => {
            hcl.push('{');
            for (key, member) in value.members() {
                new_line(hcl, depth + 1);
                // Unquoted, a first key `for` would start a loop.
                push_hcl_string(hcl, key);
                hcl.push_str(" = ");
                push(hcl, member, depth + 1);
            }
            new_line(hcl, depth);
            hcl.push('}');
        }
        _ => push_value(hcl, value),
    }
}
