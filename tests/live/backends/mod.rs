//! Backends against real Terraform and OpenTofu, and real servers that are started on loopback.
//!
//! With `terraform`, `tofu`, `consul`, `initdb`, `postgres`, `psql`, `etcd`, `kube-apiserver` and
//! `kubectl` on the `PATH`: `cargo test --test live backends -- --ignored`.

mod consul;
mod kubernetes;
mod mocks;
mod pg;
mod written;
