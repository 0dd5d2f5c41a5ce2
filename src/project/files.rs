//! Finds a project's source files.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::exclusions::Exclusions;
use super::sources::{Limit, read_text};

const MANIFESTS: [&str; 5] = ["pyproject.toml", "langgraph.json", "setup.py", "package.json", "reducer-lab.toml"];
const FOREIGN_FOLDERS: [&str; 4] = ["node_modules", "site-packages", "dist-packages", "__pycache__"];
/// A folder with one of these in it is an environment or a build cache, whatever it is called.
const ENVIRONMENT_MARKS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];
const JAVASCRIPT_EXTENSIONS: [&str; 8] = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];

#[derive(Default)]
pub(crate) struct Files {
    pub sources: Vec<PathBuf>,
    pub manifests: Vec<PathBuf>,
    /// The graphs that a `langgraph.json` names, each with its file.
    pub served: Vec<(PathBuf, String)>,
    /// Each `langgraph.json` that could not be read, and why.
    pub bad_manifests: Vec<(PathBuf, String)>,
}

/// The nearest folder, from `path` outwards, that is the top of a project.
pub(crate) fn project_root(path: &Path) -> Option<&Path> {
    let inside_project = path.ancestors().take_while(|it| !FOREIGN_FOLDERS.iter().any(|name| it.ends_with(name)));
    inside_project.into_iter().find(|folder| MANIFESTS.iter().chain(&[".git"]).any(|name| folder.join(name).exists()))
}

fn is_foreign(entry: &DirEntry) -> bool {
    let is_marked = || ENVIRONMENT_MARKS.iter().any(|mark| entry.path().join(mark).exists());
    entry.file_type().is_some_and(|it| it.is_dir())
        && (FOREIGN_FOLDERS.iter().any(|name| entry.file_name() == *name) || is_marked())
}

impl Files {
    pub fn is_source(path: &Path) -> bool {
        Self::is_python(path) || Self::is_javascript(path)
    }

    pub fn is_python(path: &Path) -> bool {
        path.extension().is_some_and(|it| it == "py")
    }

    /// By pytest's conventions, for a path from the top of a project.
    pub fn is_test(path: &Path) -> bool {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_in_tests = path.parent().is_some_and(|it| it.iter().any(|part| part == "tests" || part == "test"));
        is_in_tests || stem.starts_with("test_") || stem.ends_with("_test") || stem == "conftest"
    }

    /// TypeScript counts, but not declarations or minified code.
    pub fn is_javascript(path: &Path) -> bool {
        let is_generated =
            path.file_stem().and_then(|it| Path::new(it).extension()).is_some_and(|it| it == "d" || it == "min");
        !is_generated && path.extension().is_some_and(|it| JAVASCRIPT_EXTENSIONS.iter().any(|known| it == *known))
    }

    /// All that is under `folder`, except what git ignores and what `excluded` matches.
    pub fn under(folder: &Path, excluded: &Exclusions, max_depth: Option<usize>) -> Self {
        // Naming a folder overrides whatever would have left it out.
        let is_named_anyway = excluded.cover(folder);
        let excluded = if is_named_anyway { Exclusions::default() } else { excluded.clone() };
        let is_wanted = move |entry: &DirEntry| !(excluded.cover(entry.path()) || is_foreign(entry));
        // A virtual environment ignores everything in it, which must not hide a package that was named.
        let is_installed = folder.ancestors().any(|it| FOREIGN_FOLDERS.iter().any(|name| it.ends_with(name)));
        let mut walk = WalkBuilder::new(folder);
        walk.require_git(false).git_global(false).parents(!is_installed).max_depth(max_depth).filter_entry(is_wanted);

        let (found, paths) = mpsc::channel();
        walk.threads(rayon::current_num_threads()).build_parallel().run(|| {
            Box::new(|entry| {
                if let Ok(entry) = entry
                    && entry.path().is_file()
                {
                    found.send(entry.into_path()).expect("the receiver outlives the walk");
                }
                WalkState::Continue
            })
        });
        drop(found);
        let mut paths: Vec<PathBuf> = paths.into_iter().collect();
        paths.sort_unstable();
        let manifests =
            paths.iter().filter(|path| MANIFESTS.iter().any(|name| path.ends_with(name))).cloned().collect();
        paths.retain(|path| Self::is_source(path));
        Self { sources: paths, manifests, ..Self::default() }
    }

    /// Also those that are hidden or that git ignores, though not those of an environment.
    pub fn every_file(folder: &Path, max_depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
        let mut walk = WalkBuilder::new(folder);
        walk.standard_filters(false).max_depth(Some(max_depth));
        walk.filter_entry(|entry| entry.file_name() != ".git" && !is_foreign(entry));
        walk.build().flatten().filter(|it| it.file_type().is_some_and(|it| !it.is_dir())).map(DirEntry::into_path)
    }

    /// Adds the files that each `langgraph.json` names as graphs, and returns the folders that imports start from.
    pub fn follow_manifests(&mut self, excluded: &Exclusions) -> Vec<PathBuf> {
        let mut roots = Vec::new();
        for manifest in &self.manifests {
            let folder = manifest.parent().unwrap_or(manifest);
            let mut folders = vec![folder.to_owned()];
            if manifest.ends_with("langgraph.json") {
                let text = read_text(manifest, Limit::Settings).map_err(|it| it.to_string());
                let json = text.and_then(|text| serde_json::from_str(&text).map_err(|it| it.to_string()));
                let json: serde_json::Value =
                    json.map_err(|why| self.bad_manifests.push((manifest.clone(), why))).unwrap_or_default();
                let existing = |path: &str| folder.join(path).canonicalize().ok();
                folders.extend(
                    json["dependencies"].as_array().into_iter().flatten().filter_map(|it| existing(it.as_str()?)),
                );
                let graphs = json["graphs"].as_object().into_iter().flat_map(|graphs| graphs.values());
                for (file, name) in graphs.filter_map(|it| it.as_str().or(it["path"].as_str())?.rsplit_once(':')) {
                    let file = served_file(folder, file);
                    if !excluded.cover(&file) {
                        self.sources.extend(file.is_file().then(|| file.clone()));
                        self.served.push((file, name.into()));
                    }
                }
            }
            roots.extend(folders.into_iter().flat_map(|folder| [folder.join("src"), folder]).filter(|it| it.is_dir()));
        }
        self.sources.sort_unstable();
        self.sources.dedup();
        roots
    }
}

/// `langgraph.json` names a file, which may be missing, or a Python module.
fn served_file(folder: &Path, given: &str) -> PathBuf {
    let module = given.replace('.', "/");
    let mut candidates = vec![given.to_owned()];
    if !Files::is_source(given.as_ref()) {
        candidates = ["", "src/"]
            .iter()
            .flat_map(|top| [".py", "/__init__.py"].map(|end| format!("{top}{module}{end}")))
            .collect();
    }
    let existing = candidates.iter().find_map(|path| folder.join(path).canonicalize().ok());
    existing.unwrap_or_else(|| folder.join(&candidates[0]).components().collect())
}
