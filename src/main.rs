//! The `reducer-lab` command.

fn main() -> std::process::ExitCode {
    reducer_lab::cli::main(reducer_lab::Registry::new())
}
