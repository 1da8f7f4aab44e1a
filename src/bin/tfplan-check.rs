//! See `tools/tfplan_check.rs`.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tfpipe::internal::tools::tfplan_check::main()
}
