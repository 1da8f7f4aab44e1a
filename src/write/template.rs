//! `--print`: one field, or a template such as `-target={address}`, as a plain line.

use crate::error::{Code, Error, Result};
use crate::row::Row;

#[derive(Clone)]
pub struct Template {
    /// Each field, with the text that comes before it.
    fields: Vec<(String, String)>,
    tail: String,
}

impl Template {
    /// `{{` and `}}` stand for braces.
    pub fn new(argument: &str) -> std::result::Result<Template, &'static str> {
        if !argument.contains('{') {
            return Ok(Template {
                fields: vec![(String::new(), argument.to_owned())],
                tail: String::new(),
            });
        }
        let (mut fields, mut text, mut rest) = (Vec::new(), String::new(), argument);
        while let Some((before, after)) = rest.split_once('{') {
            text.push_str(&before.replace("}}", "}"));
            if let Some(after) = after.strip_prefix('{') {
                text.push('{');
                rest = after;
            } else {
                let (field, after) =
                    after.split_once('}').ok_or("a `{` is not closed; write `{{` for a brace")?;
                fields.push((std::mem::take(&mut text), field.to_owned()));
                rest = after;
            }
        }
        Ok(Template { fields, tail: text + &rest.replace("}}", "}") })
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|(_, field)| field.as_str())
    }

    /// Writes the row's line, or nothing if a value holds the character that `end`s lines.
    pub fn push_line(&self, out: &mut String, row: &Row<'_>, end: char) -> Result<()> {
        let mut line = String::new();
        for (text, field) in &self.fields {
            let value = row.plain_at(field, "--print")?;
            if value.contains([end, '\0']) {
                let why = if value.contains('\0') {
                    "a NUL, which no argument can. Use NDJSON"
                } else {
                    "a newline, and would read as two. Add -0"
                };
                return Err(Error::new(
                    Code::Unwritable,
                    format!("a value of `{field}` holds {why}"),
                ));
            }
            line.extend([text, &*value]);
        }
        out.extend([line.as_str(), &self.tail]);
        out.push(end);
        Ok(())
    }
}
