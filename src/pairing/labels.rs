//! The one rule for naming an element in a path, as in `rule[name=ssh]`.

use foldhash::HashSet;

use crate::json::Value;
use crate::path::LABEL_KEYS;

/// The member that names the elements of some lists, if one does.
#[derive(Clone, Copy, Default)]
pub struct Label(Option<&'static str>);

impl Label {
    /// The first label key that some element has, that none repeats within a list, and none hides.
    /// `is_secret` gets the number of a list, an element of it, and that element's name.
    pub fn of<'a>(
        lists: [Option<Value<'a>>; 2],
        is_secret: impl Fn(usize, Value<'a>, Value<'a>) -> bool,
    ) -> Label {
        let mut present = [false; LABEL_KEYS.len()];
        for element in lists.into_iter().flatten().flat_map(Value::elements) {
            for (seen, name) in present.iter_mut().zip(element.pick(LABEL_KEYS)) {
                *seen |= name.and_then(Value::as_name).is_some();
            }
        }
        let is_usable = |key: &str, side: usize| {
            let (mut names, list) = (HashSet::default(), lists[side]);
            let is_lone = list.is_some_and(|list| list.width() == 1);
            list.into_iter().flat_map(Value::elements).all(|element| {
                name_by(key, element).is_none_or(|(text, name)| {
                    !is_secret(side, element, name) && (is_lone || names.insert(text))
                })
            })
        };
        let mut keys = LABEL_KEYS.into_iter().zip(present);
        Label(
            keys.find(|&(key, seen)| seen && is_usable(key, 0) && is_usable(key, 1))
                .map(|(key, _)| key),
        )
    }

    /// The key, and the name of this element.
    pub fn name(self, element: Value<'_>) -> Option<(&'static str, &str)> {
        Some((self.0?, name_by(self.0?, element)?.0))
    }
}

/// An element's name under `key`, as text and as a value.
pub fn name_by<'a>(key: &str, element: Value<'a>) -> Option<(&'a str, Value<'a>)> {
    let name = element.get(key)?;
    Some((name.as_name()?, name))
}
