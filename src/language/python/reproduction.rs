//! A few lines of Python that fail for as long as a finding is true, without reducer-lab.

use std::collections::BTreeSet;

use super::load::Source;
use super::runtime::Python;
use super::source::{Field, Slicer};
use super::standalone::program;
use crate::graph::facts::ROOT_KEY;
use crate::model::law::Claim;
use crate::model::value::Value;
use crate::model::witness::{SideKind, Witness};
use crate::project::{Reference, Settings};
use crate::reducer::declaration::Installed;
use crate::reducer::law::{MORE, OPERANDS};

const SET_CLOCK: &str = include_str!("reducer_lab_worker/clock.py");
const IN_OTHER_PROCESSES: &str = r#"if sys.argv[1:]:  # Each process has its own hash seed and clock.
    set_clock(lambda: int(sys.argv[1]) * 2e8)
    sys.exit(print(CALL))
run = lambda n: subprocess.check_output([sys.executable, __file__, n], env=os.environ | {"PYTHONHASHSEED": n})
first = run("0")
for other in map(run, "123456789"):
    assert other == first, (first, other)"#;
const STOPPING_EFFECTS: &str = r#"sys.addaudithook(lambda event, _: event.startswith(("open", "os.", "socket.", "subprocess.", "sqlite3.", "builtins.input")) and sys.exit(f"side effect: {event}"))"#;
const IS_INSTALLED: &str = r#"reducer = getattr(channel, "operator", None) or getattr(channel, "reducer", None)
assert reducer and not inspect.iscoroutinefunction(reducer), channel"#;
const RELOADING: &str = "from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
reload = lambda value: JsonPlusSerializer().loads_typed(JsonPlusSerializer().dumps_typed(value))";

pub(super) fn of_calls(
    python: &Python<'_>,
    source: &Source<'_>,
    field: Option<&Field<'_>>,
    witness: &Witness,
    batch: bool,
    settings: &Settings,
) -> Option<String> {
    let scenario = &witness.scenario;
    let write = |update: &Value| if batch { format!("[{}]", code(update)) } else { code(update) };
    let mut lines = vec![format!("s = {}", code(&scenario.start))];
    lines.extend(scenario.history.iter().map(|update| format!("s = f(s, {})", write(update))));
    lines
        .extend(OPERANDS[1..].iter().zip(&scenario.updates).map(|(name, update)| format!("{name} = {}", code(update))));
    if let Some(more @ [_, ..]) = scenario.updates.get(OPERANDS.len() - 1..) {
        lines.push(format!("{MORE} = {}", code(&Value::list(more.iter().cloned()))));
    }
    lines.push(assertion(python, witness, batch, settings)?);

    let classes = classes_in(scenario.values().chain(quoted_result(witness)));
    let mut slicer = Slicer::new(&python.project);
    let reducer = source.snippet(&mut slicer);
    if let Some(field) = field {
        slicer.annotation(field.declaration.value_type);
    }
    Some(program(python, slicer, &reducer, "f", &classes, &lines.join("\n")))
}

pub(super) fn of_channel(python: &Python<'_>, field: &Field<'_>, channel: &Installed<'_>) -> Option<String> {
    // A state that is a single channel has no class to name.
    if field.key == ROOT_KEY {
        return None;
    }
    let (test, mut classes) = match *channel {
        Installed::No(_) => (IS_INSTALLED.into(), BTreeSet::new()),
        Installed::Yes { default, .. } => {
            (format!("assert channel.value == {}, channel.value", code(default?)), classes_in(default))
        }
    };
    classes.insert(("langgraph.graph", "StateGraph"));
    let mut slicer = Slicer::new(&python.project);
    let schema = slicer.name(field.module, field.owner, field.owner_end);
    let body = format!("channel = StateGraph(schema).channels[{}]\n{test}", Value::from(field.key));
    Some(program(python, slicer, &schema, "schema", &classes, &body))
}

/// The module and the name of each class that it takes to write `values`.
fn classes_in<'a>(values: impl IntoIterator<Item = &'a Value>) -> BTreeSet<(&'a str, &'a str)> {
    let mut classes = BTreeSet::new();
    for value in values {
        value.walk(&mut |part| {
            if let Value::Object(path, _) | Value::Constant(path) = part {
                classes.extend(path.split_once(':'));
            }
        });
    }
    classes
}

/// The value that the assertion spells out, if it has one.
fn quoted_result(witness: &Witness) -> Option<&Value> {
    match witness.claim {
        Claim::DropsRepeatsAlike | Claim::KeepsOtherItems => witness.sides.get(1)?.outcome.value(),
        _ => None,
    }
}

/// The code of the two sides of the witness's equation.
fn sides(witness: &Witness, batch: bool) -> Option<[String; 2]> {
    let (claim, updates) = (&witness.claim, witness.scenario.updates.len());
    let equation = match claim {
        Claim::KeepsState | Claim::KeepsUpdate if updates == 0 => Claim::aliased_call(),
        Claim::Invariant(_) | Claim::FirstWriteHarmless => Claim::NoCrash.equation(updates, batch, &[])?,
        _ => claim.equation(updates, batch, &[])?,
    };
    Some(equation.0.map(|side| side.render(batch)))
}

/// `None` for a claim that has no plain test in Python.
fn assertion(python: &Python<'_>, witness: &Witness, batch: bool, settings: &Settings) -> Option<String> {
    let [call, other] = sides(witness, batch)?;
    let expected = || quoted_result(witness).map(code);
    let compared = format!("left, right = {call}, {other}\nassert left == right, (left, right)");
    Some(match (&witness.claim, witness.sides.get(1).map(|side| side.kind)) {
        (_, Some(SideKind::Afterwards(operand))) => {
            let name = OPERANDS[operand];
            let snapshot = format!("pickle.dumps(copy.deepcopy({name}))");
            let call = if witness.is_of_a_failed_change() {
                format!("try:\n    {call}\nexcept Exception:\n    pass")
            } else {
                call
            };
            format!("before = {snapshot}\n{call}\nassert {snapshot} == before, {name}")
        }
        (_, Some(SideKind::Length)) => format!("assert len({call}) == {}, {call}", witness.sides[1].outcome.value()?),
        (_, Some(SideKind::Elsewhere)) => format!("{SET_CLOCK}\n{}", IN_OTHER_PROCESSES.replace("CALL", &call)),
        (Claim::Deterministic, _) => {
            format!("results = {{repr({call}) for _ in range(20)}}\nassert len(results) == 1, results")
        }
        (Claim::NoSideEffect, _) => match &witness.variable {
            Some(name) => watching_variable(name, &call),
            None => format!("{STOPPING_EFFECTS}\n{call}"),
        },
        (Claim::NoCrash | Claim::TakesNoneState | Claim::TakesNoneUpdate, _) => call,
        (Claim::ReturnsAState, _) => format!("assert {call} is not None and not hasattr({call}, '__next__')"),
        (Claim::Invariant(name), _) => {
            let Reference { file, name, .. } = settings.invariants.iter().find(|it| it.label == *name)?;
            let file = python.workspace.relative(file);
            format!("assert runpy.run_path({})[{}]({call})", Value::from(file.as_str()), Value::from(name.as_str()))
        }
        (Claim::DropsRepeatsAlike, _) => format!("assert {call} == {}, {call}", expected()?),
        (Claim::KeepsOtherItems, _) if witness.state.entries().is_some() => {
            format!("assert {} in {call}.items(), {call}", expected()?)
        }
        (Claim::KeepsOtherItems, _) => format!("assert {} in {call}, {call}", expected()?),
        (Claim::FirstWriteHarmless, _) => format!("assert a == {call}, {call}"),
        (Claim::SurvivesCheckpoint, _) => format!("{RELOADING}\n{compared}"),
        (Claim::Associative | Claim::Commutative | Claim::Idempotent, _) => compared,
        _ => return None,
    })
}

fn watching_variable(name: &str, call: &str) -> String {
    let name = Value::from(name);
    let owners = r#"[*sys.modules.values(), f, getattr(f, "__self__", None)]"#;
    let bound =
        r#"getattr(f, "__defaults__", None), [cell.cell_contents for cell in getattr(f, "__closure__", None) or ()]"#;
    let look =
        format!(r#"look = lambda: repr([[getattr(it, "__dict__", {{}}).get({name}) for it in {owners}], {bound}])"#);
    format!("{look}\nbefore = look()\n{call}\nassert look() == before, {name}")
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
            Value::Object(format!("{class}().__or__").into(), entries)
        }
        other => other,
    });
    buildable.to_string()
}
