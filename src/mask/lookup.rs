//! Finds the one value that a user has named by its path.

use super::marked::Marked;
use super::marks::Marks;
use super::masked::Masked;
use super::masker::Masker;
use crate::embedded::{Format, MAX_NESTING};
use crate::path::Step;

impl Masker<'_> {
    /// The value at `steps` below `from`, as [`Masker::show`] gives it.
    pub fn look_up(&self, from: Marked<'_>, steps: &[Step]) -> Option<(Masked, bool)> {
        let documents = steps.iter().filter(|step| matches!(step, Step::Document(_))).count();
        (documents <= MAX_NESTING).then(|| self.look_below(from, steps, false))?
    }

    fn look_below(
        &self,
        mut at: Marked<'_>,
        steps: &[Step],
        mut covered: bool,
    ) -> Option<(Masked, bool)> {
        for (done, step) in steps.iter().enumerate() {
            covered |= at.is_unprintable();
            at = match step {
                Step::Key(key) => at.get(key)?,
                Step::Index(index) => at.elements().nth(*index)?,
                Step::Label(key, label) => at.elements().find(|element| {
                    element.value.get(key).and_then(|name| name.as_str()) == Some(label)
                })?,
                Step::SomeElement => return None,
                Step::Document(step) => {
                    let format = Format::ALL.into_iter().find(|format| format.step() == step)?;
                    let text = at.value.as_str()?;
                    return format.open(text, |document| {
                        let marks = Marks::of_document(document);
                        let covered = covered || !self.may_open(text, document);
                        self.within(&[&marks]).look_below(
                            marks.root()?,
                            &steps[done + 1..],
                            covered,
                        )
                    });
                }
            };
        }
        Some(if covered { (self.cover(at), true) } else { self.show(at) })
    }
}
