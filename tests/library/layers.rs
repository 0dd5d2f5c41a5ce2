//! The folders of `src/` form layers, so no two can import each other, and no rule lies unlisted.

use std::path::Path;

/// As in `docs/architecture.md`.
const LAYERS: [&str; 8] = ["model", "reducer", "graph", "project", "language", "render", "command", "cli"];

/// The first name of each path that starts at the crate's root.
fn roots(code: &str) -> impl Iterator<Item = &str> {
    code.split("crate::").skip(1).map(|rest| rest.split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap())
}

fn sources(path: &Path) -> Vec<(String, String)> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => {
            let text = std::fs::read_to_string(path).unwrap();
            let code: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
            vec![(path.display().to_string(), code.join("\n"))]
        }
        Err(_) => Vec::new(),
    }
}

#[test]
fn a_folder_uses_only_those_before_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let entries = root.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut unlisted: Vec<String> = entries.filter(|name| !LAYERS.contains(&name.as_str())).collect();
    unlisted.sort();
    assert_eq!(unlisted, ["lib.rs", "main.rs"]);

    for (position, layer) in LAYERS.iter().enumerate() {
        for (file, code) in sources(&root.join(layer)) {
            for used in roots(&code) {
                assert!(LAYERS[..=position].contains(&used), "{file} uses `crate::{used}`");
            }
        }
    }
}

/// The compiler never opens a file that the list of rules does not name.
#[test]
fn every_file_with_a_page_is_a_listed_rule() {
    let pages: Vec<(String, String)> = ["reducer", "graph"]
        .iter()
        .flat_map(|layer| sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer).join("rules")))
        .filter(|(_, code)| code.contains("const PAGE"))
        .collect();
    assert!(!pages.is_empty());
    for (file, _) in pages {
        let name = Path::new(&file).file_stem().unwrap().display().to_string().replace('_', "-");
        assert!(name.parse::<reducer_lab::Rule>().is_ok(), "{file} is not in `rule_list!`");
    }
}
