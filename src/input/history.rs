//! The stored versions of a state, and what a tool asks a source for.

use crate::error::{Code, Error, Result, usage};

/// What a tool needs of each state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Need {
    #[default]
    State,
    /// The state, or only its outputs where a backend allows no more.
    Outputs,
    /// The list of its versions, and none of their bytes.
    Versions,
}

/// What is asked of a source.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A version, in place of the latest.
    pub version: Option<String>,
    pub need: Need,
}

impl Request {
    /// Fails if versions are asked for. A source that has none calls this.
    pub fn refuse_versions(&self) -> Result<()> {
        if self.version.is_some() || self.need == Need::Versions {
            return Err(no_versions());
        }
        Ok(())
    }
}

/// One stored version of a state.
#[cfg_attr(not(feature = "remote"), allow(dead_code))]
pub struct Version {
    /// What `--version-id` takes. An Azure blob that is not versioned has none.
    pub id: Option<String>,
    /// When it was written, in UTC, as in `2026-01-31T09:30:00Z`.
    pub modified: Option<String>,
    pub size: Option<u64>,
    pub is_current: bool,
    /// A hash of its bytes, from a store that also makes a version when they stay the same.
    pub digest: Option<String>,
}

/// The versions of a state, newest first. They are fetched as they are needed, and an error ends them.
pub type Versions = Box<dyn Iterator<Item = Result<Version>> + Send>;

/// The ID of the version that the current one replaced.
pub fn previous_version(versions: Versions) -> Result<String> {
    let mut current_digest = None;
    for version in versions {
        let version = version?;
        if version.is_current {
            current_digest = version.digest;
        } else if let Some(id) = version.id
            && (version.digest.is_none() || version.digest != current_digest)
        {
            return Ok(id);
        }
    }
    let message = "this state has no earlier version; check that its store keeps versions";
    Err(Error::new(Code::Remote, message))
}

/// The error for asking for the versions of what has none.
pub fn no_versions() -> Error {
    usage(
        "this source has no versions. Give one object in S3, GCS, Azure, HCP Terraform or GitLab: by a URL \
         that does not end in /, or by a working directory and one workspace",
    )
}
