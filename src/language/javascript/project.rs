//! Follows imports and exports, ESM and CommonJS, through path aliases and workspaces.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use elsa::sync::FrozenMap;
use oxc_resolver::{ResolveOptions, Resolver, TsconfigDiscovery};

use super::packages::Packages;
use super::syntax::{File, Space, Syntax};
use crate::project::Sources;

const MAX_HOPS: usize = 16;
/// The member that stands for a whole module.
pub(super) const NAMESPACE: &str = "*";

pub(super) struct Project {
    sources: Arc<Sources>,
    files: FrozenMap<PathBuf, Box<Result<File, String>>>,
    /// The second is for a project whose `tsconfig.json` extends a package that is not installed.
    resolvers: [Resolver; 2],
    root: PathBuf,
    packages: OnceLock<Packages>,
}

pub(super) struct Import<'p> {
    pub specifier: &'p str,
    pub member: &'p str,
}

impl<'p> Syntax<'p> {
    /// What this declaration of `name` imports, if that is what it does.
    pub fn as_import(self, name: &str) -> Option<Import<'p>> {
        if let Some(statement) = self.ancestors().take(3).find(|it| it.kind() == "import_statement") {
            let member = match (self.kind(), self.parent()?.kind()) {
                ("import_specifier", _) => self.field("name")?.name(),
                (_, "namespace_import") => NAMESPACE,
                _ => "default",
            };
            return Some(Import { specifier: statement.field("source")?.name(), member });
        }
        let value = self.of_kind("variable_declarator")?.field("value")?;
        let call = value.field("object").unwrap_or(value);
        if call.callee() != Some("require") {
            return None;
        }
        let specifier = call.arguments().first()?.name();
        let picked = self.field("name")?.parts().into_iter().find(|it| it.field("value").unwrap_or(*it).text() == name);
        Some(Import {
            specifier,
            member: picked
                .map(|it| it.field("key").unwrap_or(it))
                .or(value.field("property"))
                .map_or(NAMESPACE, Syntax::name),
        })
    }
}

impl Project {
    pub fn new(root: &Path, sources: Arc<Sources>) -> Self {
        let strings = |all: &[&str]| all.iter().map(ToString::to_string).collect::<Vec<_>>();
        let aliases = [(".js", &[".ts", ".tsx", ".js"][..]), (".mjs", &[".mts", ".mjs"]), (".cjs", &[".cts", ".cjs"])];
        let options = ResolveOptions {
            extensions: strings(&[".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs"]),
            extension_alias: aliases.map(|(from, to)| (from.into(), strings(to))).into(),
            condition_names: strings(&["node", "import", "require"]),
            ..ResolveOptions::default()
        };
        let with_aliases = ResolveOptions { tsconfig: Some(TsconfigDiscovery::Auto), ..options.clone() };
        Self {
            sources,
            files: FrozenMap::new(),
            resolvers: [with_aliases, options].map(Resolver::new),
            root: root.into(),
            packages: OnceLock::new(),
        }
    }

    pub fn file(&self, path: &Path) -> Option<&File> {
        self.read(path).ok()
    }

    /// The error is a phrase about the file.
    pub fn read(&self, path: &Path) -> Result<&File, &String> {
        let read = || File::parse(path, self.sources.code(path)?);
        self.files.get(path).unwrap_or_else(|| self.files.insert(path.into(), Box::new(read()))).as_ref()
    }

    /// The file that `specifier` means in the file `from`.
    pub fn locate(&self, from: &Path, specifier: &str) -> Option<PathBuf> {
        let resolve = |specifier: &str| {
            self.resolvers.iter().find_map(|it| it.resolve_file(from, specifier).ok()).map(|it| it.into_path_buf())
        };
        resolve(specifier).or_else(|| {
            let sources = self.packages.get_or_init(|| Packages::under(&self.root)).sources(specifier);
            sources.iter().find_map(|it| resolve(it.to_str()?))
        })
    }

    /// Where to read the types of `path`: beside compiled code they stand in a file of their own.
    pub fn typed(&self, path: &Path) -> Option<&File> {
        let extension = path.extension()?.to_string_lossy().replace("js", "ts");
        Some(path.with_extension(format!("d.{extension}")))
            .filter(|it| it.is_file())
            .map_or_else(|| self.file(path), |it| self.file(&it))
    }

    fn imported(&self, from: &File, specifier: &str, space: Space) -> Option<&File> {
        let is_declarations = from.path.to_string_lossy().contains(".d.");
        let path = self
            .locate(&from.path, specifier)
            .or_else(|| is_declarations.then(|| from.path.with_file_name(specifier)))?;
        if space == Space::Type || is_declarations { self.typed(&path) } else { self.file(&path) }
    }

    /// What `file` exports as `name`, which may be a member of an object: a declaration or an expression, perhaps in another file.
    pub fn export<'p>(&'p self, file: &'p File, name: &str, space: Space) -> Option<Syntax<'p>> {
        let mut path = name.split('.');
        let root = self.find_export(file, path.next()?, space, &mut Vec::new());
        path.try_fold(root?, |owner, member| self.definition(owner, space).property(member))
    }

    fn find_export<'p>(
        &'p self,
        file: &'p File,
        name: &str,
        space: Space,
        visited: &mut Vec<&'p Path>,
    ) -> Option<Syntax<'p>> {
        if visited.contains(&file.path.as_path()) {
            return None;
        }
        visited.push(&file.path);
        let mut starred = Vec::new();
        for statement in file.root().parts() {
            let source = statement.of_kind("export_statement").and_then(|it| it.field("source"));
            let specifiers =
                statement.parts().into_iter().filter(|it| it.kind() == "export_clause").flat_map(Syntax::parts);
            if let Some(own) = specifiers
                .filter(|it| it.field("alias").or(it.field("name")).is_some_and(|it| it.name() == name))
                .find_map(|it| it.field("name"))
            {
                return match source {
                    Some(source) => self.find_export(
                        self.imported(file, source.name(), space)?,
                        own.name(),
                        space,
                        &mut visited[visited.len() - 1..].to_vec(),
                    ),
                    None => own.declaration(own.text(), space),
                };
            }
            if statement.has_token("*") {
                starred.extend(source);
            }
            let assignment = statement.first().filter(|it| it.kind() == "assignment_expression");
            let found = match assignment.and_then(|it| it.field("left").zip(it.field("right"))) {
                Some((left, right)) if left.text() == "module.exports" => {
                    if name == "default" {
                        Some(right)
                    } else {
                        right.property(name)
                    }
                }
                Some((left, right)) => left
                    .text()
                    .trim_start_matches("module.")
                    .strip_prefix("exports.")
                    .filter(|it| *it == name)
                    .map(|_| right),
                None if name == "default" && statement.has_token("default") => {
                    statement.field("value").or(statement.field("declaration"))
                }
                None => None,
            };
            if found.is_some() {
                return found;
            }
        }
        let own = file.root().declaration(name, space);
        own.or_else(|| {
            starred
                .into_iter()
                .find_map(|it| self.find_export(self.imported(file, it.name(), space)?, name, space, visited))
        })
    }

    /// The declaration or the expression that a name, or a member of a module, comes down to.
    pub fn definition<'p>(&'p self, mut syntax: Syntax<'p>, space: Space) -> Syntax<'p> {
        for _ in 0..MAX_HOPS {
            match self.step(syntax.bare(), space) {
                Some(next) => syntax = next,
                None => break,
            }
        }
        syntax.bare()
    }

    fn step<'p>(&'p self, syntax: Syntax<'p>, space: Space) -> Option<Syntax<'p>> {
        let through = |from: Syntax<'p>, specifier, member: &str| {
            self.export(self.imported(from.file, specifier, space)?, member, space)
        };
        match syntax.kind() {
            "import_specifier" => syntax.as_import("").and_then(|it| through(syntax, it.specifier, it.member)),
            "identifier" | "type_identifier" | "shorthand_property_identifier" => {
                let declaration = syntax.declaration(syntax.text(), space)?;
                match declaration.as_import(syntax.text()) {
                    Some(import) => through(syntax, import.specifier, import.member),
                    None => Some(declaration).filter(|it| it.id() != syntax.id()),
                }
            }
            "variable_declarator" if syntax.field("name")?.kind() == "identifier" => syntax.field("value"),
            "member_expression" | "nested_type_identifier" => {
                let (owner, member) = (syntax.first()?, syntax.parts().pop()?.text());
                match owner.declaration(owner.text(), Space::Value).and_then(|it| it.as_import(owner.text())) {
                    Some(import) if import.member == NAMESPACE => through(syntax, import.specifier, member),
                    _ => {
                        let owner = self.definition(owner, Space::Value);
                        if owner.kind() != "enum_declaration" {
                            return owner.of_kind("object")?.property(member);
                        }
                        let is_named = |it: &Syntax<'_>| it.field("name").is_some_and(|name| name.name() == member);
                        owner.field("body")?.parts().into_iter().find(is_named)?.field("value")
                    }
                }
            }
            _ => None,
        }
    }
}
