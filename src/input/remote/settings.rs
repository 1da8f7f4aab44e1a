//! Checks settings before they go into a request: object_store panics on one that it cannot send.

use url::Url;

use crate::error::{Result, usage};
use crate::input::backend::Backend;

/// The first of `names` that is set.
pub fn required(backend: &Backend, names: &[&str]) -> Result<String> {
    backend.get(names).ok_or_else(|| usage(format!("{} must be set", names.join(" or "))))
}

/// The name of a bucket, a region, an account or the like, which becomes part of a URL.
pub fn name(what: &str, name: String) -> Result<String> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if plain && name.len() <= 255 && name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Ok(name);
    }
    Err(usage(format!("the {what} is not a valid name; it may hold letters, digits, - _ and .")))
}

/// A key's ID or a token, which becomes part of a header or a query.
pub fn token(token: &str) -> Result<()> {
    if token.len() <= 16 << 10 && token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(());
    }
    Err(usage("a key or token cannot be sent; look for a stray space or line break in it"))
}

/// An `http://` or `https://` URL.
pub fn web_address(text: &str) -> Result<Url> {
    let sendable = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.as_str().len() <= 8 << 10
            && url.as_str().parse::<http::Uri>().is_ok()
    };
    Url::parse(text).ok().filter(sendable).ok_or_else(|| {
        usage("the address is not a valid http(s) URL; percent-encode special characters in it")
    })
}

/// The address of a service. A bare host, as older backends have it, means `https://`.
pub fn endpoint(text: &str) -> Result<Url> {
    let scheme = if text.contains("://") { "" } else { "https://" };
    let bare = |url: &Url| !url.authority().contains('@') && !url.as_str().contains(['?', '#']);
    web_address(&format!("{scheme}{text}")).ok().filter(bare).ok_or_else(|| {
        usage("the endpoint must be a valid http(s) URL without credentials or a query")
    })
}
