//! Writes one side of a change whole, with its unknown parts put in.

use super::marked::Marked;
use super::masker::Masker;
use super::printable::{Printable, UNKNOWN};
use crate::json::{Value, join, push_list, push_string};

impl Masker<'_> {
    /// `unknown` is the side's `after_unknown`. The keys of a resource's own object, `is_resource`,
    /// are the provider's names, and stay as they are.
    pub fn push_whole(
        &self,
        json: &mut String,
        side: Option<Marked<'_>>,
        unknown: Option<Value<'_>>,
        is_resource: bool,
    ) {
        let unknown = unknown.filter(|mask| mask.holds_true());
        let is_covered = side.is_some_and(|side| side.is_hidden() && !side.value.is_null())
            && !self.policy.reveal;
        let value = side.map(|side| side.value).filter(|value| !value.is_null());
        let child = |child| Some(side?.child(child));
        match unknown.filter(|_| !is_covered) {
            _ if unknown.is_some_and(Value::is_true) => json.push_str(UNKNOWN),
            Some(mask) if mask.is_object() && value.is_none_or(Value::is_object) => {
                let members = join([value, Some(mask)]).filter(|(_, [member, mask])| {
                    member.is_some() || mask.is_some_and(Value::holds_true)
                });
                push_list(json, ['{', '}'], members, |json, (key, [member, mask])| {
                    let stays = is_resource || self.policy.reveal;
                    push_string(json, &if stays { key.into() } else { self.without_copies(key) });
                    json.push(':');
                    self.push_whole(json, member.and_then(child), mask, false);
                });
            }
            Some(mask)
                if mask.is_array()
                    && value
                        .is_some_and(|list| list.is_array() && list.width() >= mask.width()) =>
            {
                let mut masks = mask.elements();
                push_list(
                    json,
                    ['[', ']'],
                    value.into_iter().flat_map(Value::elements),
                    |json, element| self.push_whole(json, child(element), masks.next(), false),
                );
            }
            // The mask does not fit the value, so there is no telling which part is unknown.
            Some(_) => json.push_str(UNKNOWN),
            None => {
                let show =
                    |side| if is_resource { self.show_attributes(side) } else { self.show(side) };
                side.map_or(Printable::NULL, show).push_to(json);
            }
        }
    }
}
