use std::process::ExitCode;

// An evaluation allocates in bursts on several threads, which the system allocator handles poorly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Memory that went back to the system is slow to get again, and the next edit needs as much.
const KEEP_FREED_MILLISECONDS: std::ffi::c_long = 60_000;

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, KEEP_FREED_MILLISECONDS);
    cmtune::cli::main(cmtune::tui::run)
}
