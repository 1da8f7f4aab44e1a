//! Makes masks for a value that came as JSON: from a schema's marks, or to withhold it.

use super::types::Type;
use super::withhold::plain_attributes;
use crate::error::Result;
use crate::json::{Kind, OwnedValue, Parser, Value, join, push_list, push_string, push_value};

impl Type {
    /// `mask` with this type's marks on `value` added, unless there are none to add.
    pub fn add_marks(
        &self,
        value: Value<'_>,
        mask: Option<Value<'_>>,
    ) -> Result<Option<OwnedValue>> {
        if !self.marks_any_of(value) {
            return Ok(None);
        }
        let mut json = String::new();
        push_marks(&mut json, Some(self), Some(value), mask);
        parse(&json).map(Some)
    }

    fn marks_any_of(&self, value: Value<'_>) -> bool {
        let marks =
            |child_type: Option<&Type>, child| child_type.is_some_and(|it| it.marks_any_of(child));
        match self {
            Type::Sensitive(_) => true,
            Type::Other | Type::Number | Type::Tuple(_) => false,
            _ => {
                value.written_members().any(|(key, member)| marks(self.member(key), member))
                    || value.elements().any(|element| marks(self.element(0), element))
            }
        }
    }
}

fn push_marks(
    out: &mut String,
    value_type: Option<&Type>,
    value: Option<Value<'_>>,
    mask: Option<Value<'_>>,
) {
    let mask = mask.filter(|mask| mask.holds_true());
    let Some((value_type, value)) =
        value_type.zip(value).filter(|(it, value)| it.marks_any_of(*value))
    else {
        return match mask {
            Some(mask) => push_value(out, mask),
            None => out.push_str("false"),
        };
    };
    let mask_fits = mask.is_none_or(|mask| mask.kind() == value.kind());
    if !mask_fits || matches!(value_type, Type::Sensitive(_) | Type::Set(_)) {
        out.push_str("true");
    } else if value.is_object() {
        push_list(out, ['{', '}'], join([Some(value), mask]), |out, (key, [member, mask])| {
            push_string(out, key);
            out.push(':');
            push_marks(out, value_type.member(key), member, mask);
        });
    } else {
        let mut masks = mask.into_iter().flat_map(Value::elements);
        push_list(out, ['[', ']'], value.elements(), |out, element| {
            push_marks(out, value_type.element(0), Some(element), masks.next());
        });
    }
}

/// The mask that withholds an object which has none of its provider's marks, and how
/// many values it covers.
pub fn withholding(
    attributes: Value<'_>,
    provider: &str,
    resource_type: &str,
) -> Result<(OwnedValue, u64)> {
    let (plain, mut json, mut count) =
        (plain_attributes(provider, resource_type), String::new(), 0);
    let withheld = attributes.members().filter(|(key, value)| {
        !plain.contains(key)
            && (value.width() > 0 || matches!(value.kind(), Kind::String(_) | Kind::Number(_)))
    });
    push_list(&mut json, ['{', '}'], withheld, |json, (key, _)| {
        count += 1;
        push_string(json, key);
        json.push_str(":true");
    });
    Ok((parse(&json)?, count))
}

fn parse(mask: &str) -> Result<OwnedValue> {
    Ok(OwnedValue::of(Parser::default().parse_text(mask)?.root()))
}
