//! Lists the objects of a bucket, and the versions of one, in each cloud's words.
//!
//! object_store lists no versions, and fails a whole page for one key that it cannot fetch.

use serde_json::Value;
use url::Url;

use super::cloud::{Cloud, Vendor};
use super::place::{paged, utc};
use super::settings::below;
use super::transport::not_from;
use super::xml::Element;
use crate::error::Result;
use crate::input::history::{Version, Versions};

/// What the ID of an Azure snapshot starts with, since its time looks like a version's ID.
pub const SNAPSHOT: &str = "snapshot:";

const STORE: &str = "an object store";

pub struct Object {
    pub key: String,
    pub size: u64,
}

/// The objects whose keys start with `prefix`. Every cloud lists them in the order of the keys.
pub fn objects(cloud: Cloud, prefix: String) -> impl Iterator<Item = Result<Object>> {
    let object = |entry: &Element, key, size| -> Option<Object> {
        Some(Object { key: entry.text(key)?.into(), size: entry.text(size)?.parse().ok()? })
    };
    paged(move |next: Option<&String>| {
        let (found, next): (Option<Vec<_>>, _) = if let Vendor::Microsoft { .. } = cloud.vendor {
            let page = azure_page(&cloud, &prefix, None, next)?;
            let found = blobs(&page).map(|blob| object(blob, "Name", "Properties/Content-Length"));
            (found.collect(), page.text("NextMarker").map(String::from))
        } else {
            let mut query = vec![("list-type", "2"), ("prefix", &prefix)];
            query.extend(next.map(|token| ("continuation-token", token.as_str())));
            let page = xml_page(&cloud, &query)?;
            let found = page.all("Contents").map(|entry| object(entry, "Key", "Size"));
            (found.collect(), page.text("NextContinuationToken").map(String::from))
        };
        Ok((found.ok_or_else(|| not_from(STORE))?, next))
    })
}

/// The versions of the object at `key`. Each cloud matches by prefix, so other keys are dropped.
pub fn versions(cloud: &Cloud, key: &str) -> Result<Versions> {
    let newest_first = match &cloud.vendor {
        Vendor::Amazon { .. } => return Ok(s3_versions(cloud.clone(), key.into())),
        Vendor::Google { bucket, .. } => gcs_versions(cloud, bucket, key)?,
        Vendor::Microsoft { .. } => azure_versions(cloud, key)?,
    };
    Ok(Box::new(newest_first.into_iter().map(Ok)))
}

/// S3 lists the newest first. A delete marker holds no state, and is left out.
fn s3_versions(cloud: Cloud, key: String) -> Versions {
    Box::new(paged(move |next: Option<&(String, String)>| {
        let mut query = vec![("versions", ""), ("prefix", &key)];
        if let Some((key, version)) = next {
            query.extend([("key-marker", key.as_str()), ("version-id-marker", version)]);
        }
        let page = xml_page(&cloud, &query)?;
        let is_ours = |entry: &&Element| entry.text("Key") == Some(&key);
        let versions = page.all("Version").filter(is_ours).map(|entry| Version {
            id: entry.text("VersionId").map(String::from),
            modified: entry.text("LastModified").and_then(utc),
            size: entry.text("Size").and_then(|size| size.parse().ok()),
            is_current: entry.text("IsLatest") == Some("true"),
            digest: None,
        });
        // The key itself sorts before every longer one, such as that of its lock.
        let is_past = !page.all("Version").chain(page.all("DeleteMarker")).all(|it| is_ours(&it));
        let next = page.text("NextKeyMarker").filter(|_| !is_past).map(|marker| {
            (marker.into(), page.text("NextVersionIdMarker").unwrap_or_default().into())
        });
        Ok((versions.collect(), next))
    }))
}

fn gcs_versions(cloud: &Cloud, bucket: &str, key: &str) -> Result<Vec<Version>> {
    let mut root = cloud.address.clone();
    root.set_path("");
    let listing = paged(|next: Option<&String>| {
        let mut query = vec![("versions", "true"), ("prefix", key)];
        query.extend(next.map(|token| ("pageToken", token.as_str())));
        let url = below(&root, &["storage", "v1", "b", bucket, "o"], &query)?;
        let page: Value = cloud.get(&url)?.json(STORE)?;
        let items = page["items"].as_array().into_iter().flatten();
        let versions = items.filter(|item| item["name"] == key).map(|item| Version {
            id: item["generation"].as_str().map(String::from),
            modified: item["timeCreated"].as_str().and_then(utc),
            size: item["size"].as_str().and_then(|size| size.parse().ok()),
            is_current: item["timeDeleted"].is_null(),
            digest: None,
        });
        Ok((versions.collect(), page["nextPageToken"].as_str().map(String::from)))
    });
    let mut versions = listing.collect::<Result<Vec<_>>>()?;
    // Generations come in the order of their numbers, which need not be that of their times.
    versions.sort_by(|a, b| (a.is_current, &a.modified).cmp(&(b.is_current, &b.modified)));
    versions.reverse();
    Ok(versions)
}

fn azure_versions(cloud: &Cloud, key: &str) -> Result<Vec<Version>> {
    let listing = paged(|next: Option<&String>| {
        let page = azure_page(cloud, key, Some("snapshots,versions"), next)?;
        let versions = blobs(&page).filter(|blob| blob.text("Name") == Some(key)).map(|blob| {
            let snapshot = blob.text("Snapshot").map(|time| format!("{SNAPSHOT}{time}"));
            let id = snapshot.or_else(|| blob.text("VersionId").map(String::from));
            Version {
                is_current: id.is_none() || blob.text("IsCurrentVersion") == Some("true"),
                id,
                modified: blob.text("Properties/Last-Modified").and_then(utc),
                size: blob.text("Properties/Content-Length").and_then(|size| size.parse().ok()),
                // Terraform's lock sets the blob's metadata, and each such change is a version.
                digest: blob.text("Properties/Content-MD5").map(String::from),
            }
        });
        Ok((versions.collect(), page.text("NextMarker").map(String::from)))
    });
    let mut versions = listing.collect::<Result<Vec<_>>>()?;
    // The ID of a version or a snapshot is the time at which it was made.
    versions.sort_by_cached_key(|version| {
        let time = version.id.as_deref().map(|id| id.trim_start_matches(SNAPSHOT).to_owned());
        (version.is_current, time)
    });
    versions.reverse();
    Ok(versions)
}

fn azure_page(
    cloud: &Cloud,
    prefix: &str,
    include: Option<&str>,
    next: Option<&String>,
) -> Result<Element> {
    let mut query = vec![("restype", "container"), ("comp", "list"), ("prefix", prefix)];
    query.extend(include.map(|kinds| ("include", kinds)));
    query.extend(next.map(|marker| ("marker", marker.as_str())));
    xml_page(cloud, &query)
}

fn blobs(page: &Element) -> impl Iterator<Item = &Element> {
    page.all("Blobs").flat_map(|blobs| blobs.all("Blob"))
}

fn xml_page(cloud: &Cloud, query: &[(&str, &str)]) -> Result<Element> {
    let sent = |(name, value): &(&str, &str)| *name == "versions" || !value.is_empty();
    let query: Vec<_> = query.iter().copied().filter(sent).collect();
    let mut url: Url = below(&cloud.address, &[], &query)?;
    // Not every store that imitates S3 takes a `+` for a space.
    url.set_query(url.query().map(|query| query.replace('+', "%20")).as_deref());
    cloud.get(&url)?.xml(STORE)
}
