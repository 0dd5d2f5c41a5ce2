//! Installs the pinned packages under `target/`, once. A failure stops the tests; nothing is skipped.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

/// An interpreter with LangGraph and the published packages. `REDUCER_LAB_TEST_PYTHON` chooses its base.
pub static PYTHON: LazyLock<PathBuf> = LazyLock::new(|| {
    let recipe = [&base(), include_str!("../requirements.txt"), include_str!("../published.txt")].concat();
    let environment = installed("python", &recipe, |folder| {
        run(Command::new(base()).args(["-m", "venv"]).arg(folder));
        pip_install(folder, &["-r", "tests/requirements.txt"]);
        pip_install(folder, &["--no-deps", "-r", "tests/published.txt"]);
    });
    environment.join("bin/python")
});

/// An interpreter with the oldest LangGraph whose graphs are run.
pub static OLDEST_PYTHON: LazyLock<PathBuf> = LazyLock::new(|| {
    let environment = installed("oldest-python", &(base() + include_str!("../oldest.txt")), |folder| {
        run(Command::new(base()).args(["-m", "venv"]).arg(folder));
        pip_install(folder, &["-r", "tests/oldest.txt"]);
    });
    environment.join("bin/python")
});

fn base() -> String {
    std::env::var("REDUCER_LAB_TEST_PYTHON").unwrap_or_else(|_| "python3".into())
}

fn pip_install(environment: &Path, arguments: &[&str]) {
    run(Command::new(environment.join("bin/python")).args(["-m", "pip", "install", "--quiet"]).args(arguments));
}

/// A `node_modules` folder with LangGraph.js.
pub static NODE_MODULES: LazyLock<PathBuf> = LazyLock::new(|| {
    let manifest = include_str!("../package.json");
    let project = installed("node", manifest, |folder| {
        fs::write(folder.join("package.json"), manifest).unwrap();
        run(Command::new("npm").args(["install", "--silent", "--no-audit", "--no-fund", "--prefix"]).arg(folder));
    });
    project.join("node_modules")
});

/// The folder `name`, which `install` fills unless it already did so for this `recipe`.
fn installed(name: &str, recipe: &str, install: impl FnOnce(&Path)) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let lock = File::create(folder.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let stamp = folder.join("recipe");
    if fs::read_to_string(&stamp).ok().as_deref() != Some(recipe) {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        install(&folder);
        fs::write(stamp, recipe).unwrap();
    }
    folder
}

fn run(command: &mut Command) {
    let output =
        command.current_dir(REPOSITORY).output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
}
