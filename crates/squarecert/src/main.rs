//! The `squarecert` command.

fn main() -> std::process::ExitCode {
    squarecert::cli::run(std::env::args_os()).into()
}
