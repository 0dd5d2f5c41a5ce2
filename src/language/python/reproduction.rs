//! A few lines of Python that fail for as long as a finding is true, without reducer-lab.

use std::collections::BTreeSet;

use ruff_python_ast::Stmt;

use super::load::Source;
use super::runtime::Python;
use super::source::{Field, Link, Module, Program, Slicer, Snippet};
use crate::model::finding::Finding;
use crate::model::reducer_report::Witness;
use crate::model::value::Value;
use crate::project::Settings;
use crate::reducer::law::Claim;

/// Top-level code with one of these in it does more than define things, so importing it could do harm.
const SIGNS_OF_AN_APPLICATION: [&str; 11] =
    ["invoke(", "stream(", "input(", "open(", "connect(", "run(", "environ", "getenv", "dotenv", "Chat", "while "];
const USUAL_PACKAGES: [&str; 4] = ["langgraph", "langchain_core", "pydantic", "typing_extensions"];
const STANDARD_MODULES: [&str; 7] = ["copy", "inspect", "os", "pickle", "runpy", "subprocess", "sys"];

const IN_OTHER_PROCESSES: &str = r#"if sys.argv[1:]:  # Each process has its own hash seed and clock.
    import datetime as dates, gc, time
    time.time = lambda: int(sys.argv[1]) * 2e8
    gc.get_referents(vars(dates.datetime))[0]["now"] = classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz))
    sys._clear_type_cache()
    sys.exit(print(CALL))
results = {subprocess.check_output([sys.executable, __file__, n], env=os.environ | {"PYTHONHASHSEED": n}) for n in "0123456789"}
assert len(results) == 1, results"#;
const STOPPING_EFFECTS: &str = r#"sys.addaudithook(lambda event, _: event.startswith(("open", "os.", "socket.", "subprocess.", "sqlite3.", "builtins.input")) and sys.exit(f"side effect: {event}"))"#;
const RELOADING: &str = "from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
reload = lambda value: JsonPlusSerializer().loads_typed(JsonPlusSerializer().dumps_typed(value))";

pub(super) fn of_calls(
    python: &Python<'_>,
    source: &Source<'_>,
    field: Option<&Field<'_>>,
    finding: &Finding,
    batch: bool,
    settings: &Settings,
) -> Option<String> {
    let witness = finding.calls()?;
    let mut lines = vec![format!("s = {}", code(&witness.scenario.start))];
    let write = |update: &Value| if batch { format!("[{}]", code(update)) } else { code(update) };
    lines.extend(witness.scenario.history.iter().map(|update| format!("s = f(s, {})", write(update))));
    lines.extend(
        ["a", "b", "c"]
            .iter()
            .zip(&witness.scenario.updates)
            .map(|(name, update)| format!("{name} = {}", code(update))),
    );
    lines.push(assertion(python, witness, settings)?);

    let mut classes = BTreeSet::new();
    let shown =
        witness.sides.iter().skip(1).filter_map(|side| side.outcome.value()).filter(|_| quotes_a_result(witness));
    for value in witness.scenario.values().chain(shown) {
        value.walk(&mut |part| {
            classes.extend(if let Value::Object(path, _) | Value::Constant(path) = part {
                path.split_once(':')
            } else {
                None
            })
        });
    }
    let mut slicer = Slicer::new(&python.project);
    let reducer = source.snippet(&mut slicer);
    field.into_iter().for_each(|field| drop(slicer.annotation(field.declaration.value_type)));
    Some(program(python, slicer, &reducer, "f", &classes, &lines.join("\n")))
}

/// `test` is a statement about `channel`, the one that LangGraph builds for the field.
pub(super) fn of_channel(python: &Python<'_>, field: &Field<'_>, test: &str) -> Option<String> {
    let mut slicer = Slicer::new(&python.project);
    let schema = slicer.name(field.module, field.owner, field.owner_end);
    let body = format!("channel = StateGraph(schema).channels[{}]\n{test}", Value::from(field.key));
    Some(program(python, slicer, &schema, "schema", &[("langgraph.graph", "StateGraph")].into(), &body))
}

fn quotes_a_result(witness: &Witness) -> bool {
    matches!(witness.claim, Claim::DropsRepeatsAlike | Claim::KeepsOtherItems)
}

fn assertion(python: &Python<'_>, witness: &Witness, settings: &Settings) -> Option<String> {
    let call = &witness.sides[0].label;
    let second = witness.sides.get(1);
    let expected = || second?.outcome.value().map(code);
    Some(match &witness.claim {
        Claim::KeepsState | Claim::KeepsUpdate => {
            let operand = &second?.label[..1];
            format!(
                "before = pickle.dumps(copy.deepcopy({operand}))\n{call}\nassert pickle.dumps(copy.deepcopy({operand})) == before, {operand}"
            )
        }
        Claim::Deterministic if second.is_some_and(|side| side.label != "again") => {
            IN_OTHER_PROCESSES.replace("CALL", call)
        }
        Claim::Deterministic => {
            format!("results = {{repr({call}) for _ in range(20)}}\nassert len(results) == 1, results")
        }
        Claim::NoSideEffect => match witness.summary.strip_prefix("changes the outside variable `") {
            Some(name) => {
                let name = Value::from(name.trim_end_matches('`'));
                let owners = "[*sys.modules.values(), f, getattr(f, \"__self__\", None)]";
                let variables = "getattr(f, \"__defaults__\", None), [cell.cell_contents for cell in getattr(f, \"__closure__\", None) or ()]";
                let look = format!(
                    "look = lambda: repr([[getattr(it, \"__dict__\", {{}}).get({name}) for it in {owners}], {variables}])"
                );
                format!("{look}\nbefore = look()\n{call}\nassert look() == before, {name}")
            }
            None => format!("{STOPPING_EFFECTS}\n{call}"),
        },
        Claim::NoCrash | Claim::TakesNoneState | Claim::TakesNoneUpdate => call.clone(),
        Claim::ReturnsAState => format!("assert {call} is not None"),
        Claim::Invariant(name) => {
            let file = python.workspace.relative(&settings.invariants.iter().find(|it| it.name == *name)?.file);
            format!("assert runpy.run_path({})[{}]({call})", Value::from(file.as_str()), Value::from(name.as_str()))
        }
        Claim::DropsRepeatsAlike => format!("assert {call} == {}, {call}", expected()?),
        Claim::KeepsOtherItems if witness.state.entries().is_some() => {
            format!("assert {} in {call}.items(), {call}", expected()?)
        }
        Claim::KeepsOtherItems => format!("assert {} in {call}, {call}", expected()?),
        Claim::FirstWriteHarmless => format!("assert a == {0}, {0}", second?.label),
        claim => {
            let helper = if *claim == Claim::SurvivesCheckpoint { format!("{RELOADING}\n") } else { String::new() };
            format!("{helper}left, right = {call}, {}\nassert left == right, (left, right)", second?.label)
        }
    })
}

/// Python that builds `value`.
fn code(value: &Value) -> String {
    let buildable = value.rewritten(&mut |part| match part {
        Value::Object(class, seconds) if class == "datetime:timedelta" => {
            Value::Object(class, Box::new(Value::record([("seconds", *seconds)])))
        }
        Value::Object(class, text) if class.starts_with("datetime:") => {
            Value::Object(format!("{class}.fromisoformat").into(), text)
        }
        Value::Object(class, entries) if class == "collections:defaultdict" => {
            Value::Object("builtins:dict".into(), Box::new(Value::Object(class, entries)))
        }
        other => other,
    });
    buildable.to_string().replace("dict(defaultdict(", "(defaultdict(None, ")
}

/// Gets `wanted` into the variable `name`, by importing if that is harmless and by quoting the source if not.
fn program(
    python: &Python<'_>,
    slicer: Slicer<'_>,
    wanted: &Snippet,
    name: &str,
    classes: &BTreeSet<(&str, &str)>,
    body: &str,
) -> String {
    let Program(plans) = slicer.finish();
    let modules: Vec<&Module> =
        plans.iter().filter_map(|plan| python.project.module(plan.file.as_ref()).ok()).collect();
    let home = modules[wanted.module];
    let is_nested = plans.iter().flat_map(|plan| &plan.statements).any(|it| it.code.starts_with([' ', '\t']));
    let can_import = !is_nested && home.path.is_absolute() && is_harmless(python, home, &mut Vec::new());

    let mut lines = Vec::new();
    if can_import {
        let words: BTreeSet<&str> = wanted.code.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
        let names: BTreeSet<&str> = home.top_level_names().filter(|it| words.contains(it)).collect();
        lines.extend(
            (!names.is_empty()).then(|| format!("from {} import {}", home.name, Vec::from_iter(names).join(", "))),
        );
    } else {
        lines.push("from __future__ import annotations".into());
        for plan in plans.iter().rev() {
            lines.extend(plan.loggers.iter().map(|logger| format!("{logger} = __import__(\"logging\").getLogger()")));
            for statement in plan.statements.iter().filter(|it| !it.late) {
                let text = textwrap::dedent(&statement.code);
                let (imported, bound) = (text.rsplit(" import ").next().unwrap_or_default(), statement.binds.first());
                match (imported.split_once(" as "), bound) {
                    // Every module's statements are quoted here, so this one stands for them all.
                    (_, Some(name)) if statement.link == Link::Module => {
                        lines.push(format!("{name} = sys.modules[__name__]"))
                    }
                    (Some((original, alias)), _) if statement.link == Link::Member => {
                        lines.push(format!("{alias} = {original}"))
                    }
                    _ if statement.link == Link::Member => {}
                    _ if statement.types_only && text.contains("import ") && !is_usual_import(&text) => {}
                    _ => lines.extend((!lines.contains(&text)).then_some(text)),
                }
            }
        }
    }
    for (module, class) in classes.iter().filter(|(module, _)| *module != "builtins") {
        let line = format!("from {module} import {}", class.split('.').next().unwrap_or_default());
        let is_quoted = !can_import && plans.iter().any(|plan| plan.name == *module);
        lines.extend((!is_quoted && !lines.contains(&line)).then_some(line));
    }
    let first = usize::from(!can_import);
    if can_import && home.root != python.workspace.root {
        lines.insert(
            first,
            format!("sys.path.insert(0, {})", Value::from(python.workspace.relative(&home.root).as_str())),
        );
    }
    lines.push(format!("\n{name} = {}\n{body}", wanted.code));
    let text = lines.join("\n");
    let used: Vec<&str> = STANDARD_MODULES.into_iter().filter(|it| text.contains(&format!("{it}."))).collect();
    if !used.is_empty() {
        lines.insert(first, format!("import {}", used.join(", ")));
    }
    lines.join("\n").replace("\r\n", "\n") + "\n"
}

fn is_usual_import(statement: &str) -> bool {
    let package = statement.split([' ', '.']).nth(1).unwrap_or_default();
    USUAL_PACKAGES.contains(&package) || ruff_python_stdlib::sys::is_known_standard_library(12, package)
}

/// Whether importing `module` defines things and does nothing more.
fn is_harmless<'p>(python: &'p Python<'_>, module: &'p Module, visited: &mut Vec<&'p std::path::Path>) -> bool {
    if visited.contains(&module.path.as_path()) {
        return true;
    }
    visited.push(&module.path);
    let is_importable = module.name.split('.').all(|part| {
        !part.starts_with(|it: char| it.is_ascii_digit()) && part.chars().all(|it| it.is_alphanumeric() || it == '_')
    });
    let packages = module.path.ancestors().skip(1).map(|it| it.join("__init__.py")).take_while(|it| it.is_file());
    let mut reached: Vec<std::path::PathBuf> = packages.collect();
    let is_quiet = module.body.iter().all(|statement| {
        let text = module.at(statement).text();
        match statement {
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) => true,
            Stmt::If(it) if module.at(&*it.test).text().contains("__name__") || text.contains("TYPE_CHECKING") => true,
            Stmt::Import(_) | Stmt::ImportFrom(_) => {
                is_usual_import(text)
                    || python.project.imported_file(module, statement).map(|it| reached.push(it)).is_some()
            }
            Stmt::Expr(it) if it.value.is_string_literal_expr() => true,
            _ => !SIGNS_OF_AN_APPLICATION.iter().any(|sign| text.contains(sign)),
        }
    });
    is_importable
        && is_quiet
        && reached.iter().all(|file| python.project.module(file).is_ok_and(|it| is_harmless(python, it, visited)))
}
