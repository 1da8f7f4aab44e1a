//! One entry of a diff.

use std::hash::{BuildHasher, Hasher, RandomState};
use std::sync::LazyLock;

use crate::json::Value;
use crate::mask::{Masked, MaskedPath};
use crate::words::words;

words! {
    /// What happens to one attribute.
    Change {
        /// A leaf appears.
        Added = "added",
        /// A leaf goes.
        Removed = "removed",
        /// A leaf differs.
        Modified = "modified",
        /// The new value is known only after apply.
        Unknown = "unknown",
        /// A list's elements change order; the values are their labels.
        Reordered = "reordered",
        /// An embedded document differs only in spelling.
        Reformatted = "reformatted",
        /// Only the sensitive mark changes.
        Sensitivity = "sensitivity",
        /// An update whose sides are equal, as with a write-only value.
        Invisible = "invisible",
        /// One of `null`, `""`, `[]` and `{}` becomes another.
        Blank = "blank",
    }
}

/// One changed attribute of a resource or an output.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// Where it is, such as `tags.env` or `policy{json}.Statement[Sid=Admin].Effect`.
    pub path: MaskedPath,
    /// What happens to it.
    pub change: Change,
    /// The old value, or `null`.
    pub before: Masked,
    /// The new value, or `null`.
    pub after: Masked,
    /// Whether it lies at, below or above one of the plan's `replace_paths`.
    pub forces_replacement: bool,
    /// Whether some of either value is hidden.
    pub sensitive: bool,
    /// Of the real values before and after, if the diff was asked for them.
    pub(crate) digests: [Digest; 2],
}

/// Stands for real values in a comparison. Its key is drawn anew by each process, and it is
/// never written, so it tells nothing of a secret.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(u64);

/// A hasher with this process's key.
pub fn keyed_hasher() -> impl Hasher {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEY.build_hasher()
}

pub fn digest<'a>(values: impl IntoIterator<Item = Option<Value<'a>>>) -> Digest {
    let mut hasher = keyed_hasher();
    for value in values {
        match value {
            Some(value) if !value.is_null() => value.hash(false, &mut hasher),
            _ => hasher.write_u8(0xfe),
        }
    }
    Digest(hasher.finish())
}
