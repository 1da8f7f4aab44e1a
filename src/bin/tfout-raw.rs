//! See `tools/tfout_raw.rs`.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tfpipe::internal::tools::tfout_raw::main()
}
