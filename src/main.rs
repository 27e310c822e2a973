use std::process::ExitCode;

// An evaluation allocates in bursts on several threads, which the system allocator handles poorly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    cmtune::cli::main(cmtune::tui::run)
}
