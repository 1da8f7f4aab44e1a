//! Rows as CSV that a spreadsheet will not run.

use std::cell::RefCell;
use std::io::{self, Write};

use crate::error::Result;
use crate::json::{push_list, push_string};
use crate::row::{Attributes, Cell};

/// Writes a field, with the comma before it.
#[inline]
pub fn push_field(out: &mut String, position: usize, (name, cell): (&str, Cell<'_>)) -> Result<()> {
    if position > 0 {
        out.push(',');
    }
    let paths = |attributes: &Attributes| {
        let mut paths = String::new();
        push_list(&mut paths, ['[', ']'], attributes.iter(), |paths, it| {
            push_string(paths, &it.path())
        });
        paths
    };
    match (cell.text(), cell) {
        (Some(text), _) if is_formula(&text) => push_text(out, &format!("'{text}")),
        (Some(text), _) => push_text(out, &text),
        (None, Cell::Attributes(attributes)) => push_text(out, &paths(attributes)),
        (None, Cell::Json(json)) if name == "attributes" => {
            push_text(out, &paths(&Attributes::read_back(json)?))
        }
        (None, _) => push_text(out, &cell.plain()),
    }
    Ok(())
}

/// Ends the record that began at `start`. An empty line would not count as one.
pub fn end_record(out: &mut String, start: usize) {
    out.push_str(if out.len() == start { "\"\"\n" } else { "\n" });
}

/// A spreadsheet takes a cell that starts with one of these for a formula, even after spaces.
fn is_formula(text: &str) -> bool {
    !text.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric)
        && (text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']))
}

/// What the thread's CSV writer has written and nobody has taken yet.
#[derive(Default)]
struct Outbox(RefCell<Vec<u8>>);

impl Write for Outbox {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[inline]
fn push_text(out: &mut String, text: &str) {
    thread_local!(static QUOTER: RefCell<csv::Writer<Outbox>> = RefCell::new(csv::Writer::from_writer(Outbox::default())));
    if !text.bytes().fold(false, |found, byte| found | matches!(byte, b',' | b'"' | b'\n' | b'\r'))
    {
        return out.push_str(text);
    }
    QUOTER.with_borrow_mut(|quoter| {
        // Records of one field each, written to memory, cannot fail.
        _ = quoter.write_record([text]).map(|()| quoter.flush());
        let mut record = quoter.get_ref().0.borrow_mut();
        out.push_str(simdutf8::basic::from_utf8(record.trim_ascii_end()).unwrap_or_default());
        record.clear();
    });
}
