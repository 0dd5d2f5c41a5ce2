//! Picks out the statements that an expression needs, across modules, so that the application never starts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::Serialize;
use serde_json::json;

use super::project::{Import, NAMESPACE, Project};
use super::strip::{ERASED, Probes, strip};
use super::syntax::{File, Space, Syntax};

const LOG_METHODS: [&str; 6] = ["debug", "info", "warn", "error", "log", "trace"];
const FILLING_METHODS: [&str; 3] = ["set", "add", "push"];
/// The index of the one snippet of an installed module, beyond those that the project's expressions get.
const INSTALLED_SNIPPET: usize = u16::MAX as usize;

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

impl Parts {
    /// Each statement stands on its original line, so that stack traces point at the source.
    fn into_code(self) -> String {
        let mut code: String = self.imports.into_values().collect();
        let mut line = 1;
        for (wanted, text) in self.statements.into_values() {
            code += &"\n".repeat(wanted.saturating_sub(line) as usize);
            line = line.max(wanted) + text.matches('\n').count() as u32;
            code += &(text + ";");
        }
        for name in self.variables {
            code += &format!("__.variables.push([\"{name}\", () => {name}]);");
        }
        code
    }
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
        let statement = format!("__.give[{}] = () => ({code})", snippet.1);
        self.parts(snippet.0).statements.insert(place, (syntax.line(), statement));
        snippet
    }

    /// What an installed package exports.
    pub fn installed(&mut self, file: &'p File, member: &str) -> Snippet {
        let snippet = (self.index(file), INSTALLED_SNIPPET);
        let code = format!(
            "const it = await __.external({}); __.give[{}] = () => it[{2}] ?? it.default?.[{2}]",
            json!(file.path),
            snippet.1,
            json!(member)
        );
        self.parts(snippet.0).statements.insert((0, 0), (1, code));
        snippet
    }

    pub fn finish(&mut self) -> Vec<Module> {
        let module =
            |(file, parts): (&File, Parts)| Module { file: file.path.display().to_string(), code: parts.into_code() };
        self.modules.drain(..).map(module).collect()
    }

    fn index(&mut self, file: &'p File) -> usize {
        if let Some(index) = self.modules.iter().position(|(known, _)| std::ptr::eq(*known, file)) {
            return index;
        }
        self.modules.push((file, Parts::default()));
        self.modules.len() - 1
    }

    fn parts(&mut self, module: usize) -> &mut Parts {
        &mut self.modules[module].1
    }

    /// The JavaScript for `syntax`. All that it uses is provided too.
    fn code(&mut self, syntax: Syntax<'p>) -> String {
        let mut names = Vec::new();
        syntax.walk(&mut |part| {
            if matches!(part.kind(), "identifier" | "shorthand_property_identifier") {
                names.push(part);
            }
            may_hold_code(part.kind())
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
        let module = self.index(declaration.file);
        let is_own_object = self.is_own_object(name);
        let name = name.text();
        let member = access.and_then(|it| it.field("property")).map(Syntax::text);
        let is_for_effect = access.is_some_and(is_used_for_effect);
        if is_for_effect && !is_own_object && member.is_some_and(|it| LOG_METHODS.contains(&it)) {
            self.parts(module).imports.entry(name.into()).or_insert(format!("var {name} = __.mute;"));
            return;
        }
        if access.is_some() && !is_for_effect {
            self.reads.insert(name.into());
        }
        if let Some(import) = declaration.as_import(name) {
            let (key, code) = self.import(declaration, name, &import, member);
            self.parts(module).imports.insert(key, code);
        } else {
            self.provide_local(module, name, declaration);
        }
    }

    /// Whether `name` is an object that the project spells out, or an instance of one of its classes.
    fn is_own_object(&self, name: Syntax<'p>) -> bool {
        let value = self.project.definition(name, Space::Value);
        let class = value.field("constructor").map(|it| self.project.definition(it, Space::Value));
        let maker = class.unwrap_or(value);
        ["object", "class_declaration"].contains(&maker.kind()) && !maker.file.is_installed()
    }

    fn provide_local(&mut self, module: usize, name: &str, declaration: Syntax<'p>) {
        let is_variable = declaration.kind() == "variable_declarator";
        let statement = if is_variable {
            declaration.parent()
        } else {
            Some(declaration).filter(|it| it.kind().ends_with("_declaration"))
        };
        let Some(statement) = statement else {
            let code = failure("ReferenceError", &format!("`{name}` is only known at run time"));
            self.parts(module).imports.insert(name.into(), code);
            return;
        };
        self.parts(module).imports.remove(name);
        if is_variable {
            self.parts(module).variables.insert(name.into());
        }
        let is_new = self.include(statement);
        if is_new {
            // A table is often filled after it is made.
            for filling in statement.file.root().parts().into_iter().filter(|it| fills(*it, name)) {
                self.include(filling);
            }
        }
    }

    /// Whether it is new.
    fn include(&mut self, statement: Syntax<'p>) -> bool {
        let module = self.index(statement.file);
        let place = (statement.node.start_byte(), statement.node.end_byte());
        if self.parts(module).statements.contains_key(&place) {
            return false;
        }
        self.parts(module).statements.insert(place, Default::default());
        let code = self.code(statement);
        self.parts(module).statements.insert(place, (statement.line(), code));
        true
    }

    /// A key that tells this import from others, and the statement that stands in for it.
    fn import(&mut self, at: Syntax<'p>, name: &str, import: &Import<'p>, member: Option<&str>) -> (String, String) {
        let path = self.project.locate(&at.file.path, import.specifier);
        let is_json = import.specifier.ends_with(".json");
        let file = path.as_deref().and_then(|it| self.project.file(it));
        let Some(file) = file.filter(|it| !it.is_installed() && !is_json) else {
            let source = path.map_or(json!(import.specifier), |path| json!(path));
            let value = match import.member {
                _ if is_json => format!("require({source})"),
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
                let message = format!("`{wanted}` was not found in {}", import.specifier);
                return (name.into(), failure("ReferenceError", &message));
            }
        };
        match member {
            Some(member) if import.member == NAMESPACE => {
                (format!("{name}.{member}"), format!("var {name} = {{...{name}, {member}: await __.value({value})}};"))
            }
            _ => (name.into(), format!("var {name} = await __.value({value});")),
        }
    }
}

/// Whether syntax of this kind is more than a type.
fn may_hold_code(kind: &str) -> bool {
    let is_type = ERASED.contains(&kind) || kind.ends_with("_type") || kind.contains("type_");
    !is_type || kind == "type_assertion"
}

/// Whether a member is called or assigned to in a statement of its own.
fn is_used_for_effect(access: Syntax<'_>) -> bool {
    let Some(user) = access.parent() else { return false };
    let is_statement = user.parent().is_some_and(|it| it.kind() == "expression_statement");
    is_statement && user.first().is_some_and(|it| it.id() == access.id())
}

/// Whether `statement` puts something into the table called `name`.
fn fills(statement: Syntax<'_>, name: &str) -> bool {
    let starts_with_member = statement.text().strip_prefix(name).is_some_and(|rest| rest.starts_with(['.', '[']));
    if statement.kind() != "expression_statement" || !starts_with_member {
        return false;
    }
    let Some(effect) = statement.first() else { return false };
    effect.kind() == "assignment_expression" || effect.callee().is_some_and(|it| FILLING_METHODS.contains(&it))
}

fn failure(class: &str, message: &str) -> String {
    format!("throw new {class}({});", json!(message))
}
