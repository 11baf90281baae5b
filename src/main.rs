fn main() -> std::process::ExitCode {
    dwhc::run()
}
