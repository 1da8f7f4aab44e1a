//! Remote backends and versions, against servers inside the test.

// Only on Linux does SSL_CERT_FILE make the tools trust a mock's certificate.
#[cfg(target_os = "linux")]
mod hcp;
mod identity;
mod parts;
mod requests;
mod versions;
