//! One value, as `terraform output -raw` prints it.

use crate::error::{Code, Error, Result};
use crate::mask::Masked;
use crate::row::Cell;

/// The text of the value that was found: a string as it is, the rest as JSON. A null has none.
pub fn only_value(found: &[Masked], wanted: &str) -> Result<Option<String>> {
    match found {
        [] => Ok(None),
        [value] => Ok((*value != Masked::NULL).then(|| Cell::Value(value).plain().into_owned())),
        _ => Err(Error::new(
            Code::Usage,
            format!("{} states have `{wanted}`. Give one of them", found.len()),
        )),
    }
}
