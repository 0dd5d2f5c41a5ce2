//! Picks out the statements that an expression needs, across modules, so that the application never starts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::Serialize;
use serde_json::json;

use super::project::{Import, NAMESPACE, Project};
use super::strip::{ERASED, Probes, strip};
use super::syntax::{File, Space, Syntax};

const LOG_METHODS: [&str; 6] = ["debug", "info", "warn", "error", "log", "trace"];
const FILLING_METHODS: [&str; 3] = ["set", "add", "push"];

/// A module's index, and that of an expression in it.
pub(super) type Snippet = (usize, usize);

#[derive(Serialize)]
pub(super) struct Module {
    pub file: String,
    code: String,
}

#[derive(Default)]
struct Parts {
    /// Statements that stand in for imports, by the name that each sets.
    imports: BTreeMap<String, String>,
    /// Code and its line, by where it starts and ends.
    statements: BTreeMap<(usize, usize), (u32, String)>,
    variables: BTreeSet<String>,
}

pub(super) struct Bundler<'p> {
    project: &'p Project,
    modules: Vec<(&'p File, Parts)>,
    snippets: HashMap<usize, Snippet>,
    pub probes: Probes,
    /// The outside names whose value some code reads.
    pub reads: HashSet<String>,
}

impl<'p> Bundler<'p> {
    pub fn new(project: &'p Project) -> Self {
        Self { project, modules: Vec::new(), snippets: HashMap::new(), probes: Vec::new(), reads: HashSet::new() }
    }

    /// `syntax` is an expression, or the declaration of a name.
    pub fn value(&mut self, syntax: Syntax<'p>) -> Snippet {
        if let Some(known) = self.snippets.get(&syntax.id()) {
            return *known;
        }
        let snippet = (self.index(syntax.file), self.snippets.len());
        self.snippets.insert(syntax.id(), snippet);
        let is_declaration = syntax.kind().ends_with("_declaration")
            || ["variable_declarator", "import_specifier"].contains(&syntax.kind());
        let code = match syntax.field("alias").or(syntax.field("name")) {
            Some(name) if is_declaration => {
                self.provide(name, syntax, None);
                name.text().into()
            }
            Some(name) if syntax.kind() == "method_definition" => {
                format!("{{{}}}[{}]", self.code(syntax), json!(name.name()))
            }
            _ => self.code(syntax),
        };
        let place = (syntax.node.start_byte(), syntax.node.end_byte() + 1);
        self.modules[snippet.0]
            .1
            .statements
            .insert(place, (syntax.line(), format!("__.give[{}] = () => ({code})", snippet.1)));
        snippet
    }

    /// What an installed package exports.
    pub fn installed(&mut self, file: &'p File, member: &str) -> Snippet {
        let snippet = (self.index(file), usize::from(u16::MAX));
        let code = format!(
            "const it = await __.external({}); __.give[{}] = () => it[{2}] ?? it.default?.[{2}]",
            json!(file.path),
            snippet.1,
            json!(member)
        );
        self.modules[snippet.0].1.statements.insert((0, 0), (1, code));
        snippet
    }

    pub fn finish(&mut self) -> Vec<Module> {
        let module = |(file, parts): (&File, Parts)| {
            let (mut code, mut line) = (parts.imports.into_values().collect::<String>(), 1);
            for (wanted, text) in parts.statements.into_values() {
                code += &"\n".repeat(wanted.saturating_sub(line) as usize);
                line = line.max(wanted) + text.matches('\n').count() as u32;
                code += &(text + ";");
            }
            code.extend(parts.variables.iter().map(|name| format!("__.variables.push([\"{name}\", () => {name}]);")));
            Module { file: file.path.display().to_string(), code }
        };
        self.modules.drain(..).map(module).collect()
    }

    fn index(&mut self, file: &'p File) -> usize {
        self.modules.iter().position(|(known, _)| std::ptr::eq(*known, file)).unwrap_or_else(|| {
            self.modules.push((file, Parts::default()));
            self.modules.len() - 1
        })
    }

    /// The JavaScript for `syntax`. All that it uses is provided too.
    fn code(&mut self, syntax: Syntax<'p>) -> String {
        let mut names = Vec::new();
        syntax.walk(&mut |part| {
            names.extend(["identifier", "shorthand_property_identifier"].contains(&part.kind()).then_some(part));
            !ERASED.contains(&part.kind()) && !part.kind().ends_with("_type") && !part.kind().contains("type_")
                || part.kind() == "type_assertion"
        });
        for name in names {
            if let Some(declaration) = name.declaration(name.text(), Space::Value).filter(|it| !syntax.contains(*it)) {
                let access =
                    name.parent().filter(|it| it.field("object").is_some_and(|object| object.id() == name.id()));
                self.provide(name, declaration, access);
            }
        }
        strip(syntax, &mut self.probes)
    }

    /// `access` is the member expression that `name` is the object of.
    fn provide(&mut self, name: Syntax<'p>, declaration: Syntax<'p>, access: Option<Syntax<'p>>) {
        let (index, name, member) =
            (self.index(declaration.file), name.text(), access.and_then(|it| it.field("property")).map(Syntax::text));
        let user = access.and_then(Syntax::parent);
        let is_for_effect = user.and_then(Syntax::parent).is_some_and(|it| it.kind() == "expression_statement")
            && user.and_then(Syntax::first).map(Syntax::id) == access.map(Syntax::id);
        if is_for_effect && member.is_some_and(|it| LOG_METHODS.contains(&it)) {
            self.modules[index].1.imports.entry(name.into()).or_insert(format!("var {name} = __.mute;"));
            return;
        }
        self.reads.extend((!is_for_effect && access.is_some()).then(|| name.into()));
        if let Some(import) = declaration.as_import(name) {
            let (key, code) = self.import(declaration, name, &import, member);
            self.modules[index].1.imports.insert(key, code);
            return;
        }
        let statement = if declaration.kind() == "variable_declarator" {
            declaration.parent()
        } else {
            Some(declaration).filter(|it| it.kind().ends_with("_declaration"))
        };
        let Some(statement) = statement else {
            self.modules[index]
                .1
                .imports
                .insert(name.into(), failure("ReferenceError", &format!("`{name}` is only known at run time")));
            return;
        };
        self.modules[index].1.imports.remove(name);
        self.modules[index].1.variables.extend((declaration.kind() == "variable_declarator").then(|| name.into()));
        if self.include(statement) {
            // A table is often filled after it is made.
            let fills = |it: &Syntax<'p>| {
                let effect = it.first().filter(|_| {
                    it.kind() == "expression_statement"
                        && it.text().starts_with(name)
                        && it.text()[name.len()..].starts_with(['.', '['])
                });
                effect.is_some_and(|it| {
                    it.kind() == "assignment_expression"
                        || it.callee().is_some_and(|method| FILLING_METHODS.contains(&method))
                })
            };
            for filling in statement.file.root().parts().into_iter().filter(fills) {
                self.include(filling);
            }
        }
    }

    /// Whether it is new.
    fn include(&mut self, statement: Syntax<'p>) -> bool {
        let (index, place) = (self.index(statement.file), (statement.node.start_byte(), statement.node.end_byte()));
        if self.modules[index].1.statements.contains_key(&place) {
            return false;
        }
        self.modules[index].1.statements.insert(place, Default::default());
        let code = self.code(statement);
        self.modules[index].1.statements.insert(place, (statement.line(), code));
        true
    }

    /// A key that tells this import from others, and the statement that stands in for it.
    fn import(&mut self, at: Syntax<'p>, name: &str, import: &Import<'p>, member: Option<&str>) -> (String, String) {
        let path = self.project.locate(&at.file.path, import.specifier);
        let Some(file) = path
            .as_deref()
            .and_then(|it| self.project.file(it))
            .filter(|it| !it.is_installed() && !import.specifier.ends_with(".json"))
        else {
            let source = path.map_or(json!(import.specifier), |path| json!(path));
            let value = match import.member {
                _ if import.specifier.ends_with(".json") => format!("require({source})"),
                NAMESPACE if at.kind() == "variable_declarator" => {
                    format!("await __.external({source}).then((it) => it.default ?? it)")
                }
                NAMESPACE => format!("await __.external({source})"),
                member => format!("await __.external({source}).then((it) => it.{member} ?? it.default?.{member})"),
            };
            return (name.into(), format!("var {name} = {value};"));
        };
        let wanted = if import.member == NAMESPACE { member.unwrap_or("default") } else { import.member };
        let value = match self.project.export(file, wanted, Space::Value) {
            Some(found) if found.file.is_installed() => json!(self.installed(found.file, wanted)),
            Some(found) => json!(self.value(found)),
            None => {
                return (
                    name.into(),
                    failure("ReferenceError", &format!("`{wanted}` was not found in {}", import.specifier)),
                );
            }
        };
        match member.filter(|_| import.member == NAMESPACE) {
            Some(member) => {
                (format!("{name}.{member}"), format!("var {name} = {{...{name}, {member}: await __.value({value})}};"))
            }
            None => (name.into(), format!("var {name} = await __.value({value});")),
        }
    }
}

fn failure(class: &str, message: &str) -> String {
    format!("throw new {class}({});", json!(message))
}
