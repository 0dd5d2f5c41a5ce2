//! TypeScript and JavaScript projects.

use crate::environment::{NODE_MODULES, PYTHON};
use crate::sandbox::{Sandbox, findings, reducer, verdicts};

fn installed(sandbox: Sandbox) -> Sandbox {
    std::os::unix::fs::symlink(&*NODE_MODULES, sandbox.path("node_modules")).unwrap();
    sandbox
}

fn project(source: &str) -> Sandbox {
    installed(Sandbox::new().with("state.ts", source))
}

/// The rules that `f`, defined by `source`, trips.
fn rules(source: &str) -> Vec<String> {
    let report = project(source).json("check state.ts:f");
    assert!(!findings(&report).is_empty() || !verdicts(&report["reducers"][0]).contains('i'), "{report}");
    findings(&report).iter().map(|it| it.trim_end_matches(" f").into()).collect()
}

#[test]
fn each_case_gives_its_finding() {
    assert_eq!(
        installed(Sandbox::copy_of("tests/fixtures/typescript")).findings("check"),
        ["duplicate-in-update addFinishers", "mutates-update upsertNotes", "reducer-not-installed stamps"]
    );
}

#[test]
fn published_reducers_give_their_results() {
    let sandbox = installed(Sandbox::new());
    sandbox.run("check @langchain/langgraph:messagesStateReducer").exits(0);
    sandbox.run("check @langchain/langgraph:messagesDeltaReducer").exits(0);
    let found = sandbox.findings("check @langchain/langgraph-sdk/react-ui/server:uiMessageReducer");
    assert!(found.contains(&"loses-item uiMessageReducer".into()), "{found:?}");
}

#[test]
fn each_rule_has_a_near_miss() {
    let numbers = "const f = (a: number[], b: number[]) =>";
    let counts = "const f = (a: Record<string, number>, b: Record<string, number>) =>";
    let notes = "type Note = { id: string; text: string };\nconst f = (a: Note[], b: Note[]) =>";
    for (rule, head, faulty, sound) in [
        ("mutates-state", numbers, "{ a.splice(a.length, 0, ...b); return a; }", "a.concat(b)"),
        ("mutates-update", numbers, "[...a, ...b.sort()]", "[...a, ...[...b].sort()]"),
        ("mutates-state", counts, "Object.assign(a, b)", "Object.assign({}, a, b)"),
        ("nondeterministic", numbers, "[...a, ...b].sort(() => Math.random() - 0.5)", "[...a, ...b].sort()"),
        ("returns-nothing", counts, "{ ({ ...a, ...b }); }", "(b.reset ? undefined : { ...a, ...b })"),
        ("crashes", numbers, "[...a, b.reduce((x, y) => x + y)]", "[...a, b.reduce((x, y) => x + y, 0)]"),
        (
            "duplicate-in-update",
            notes,
            "[...a, ...b.filter((n) => !a.some((m) => m.id === n.id))]",
            "[...new Map([...a, ...b].map((n) => [n.id, n])).values()]",
        ),
    ] {
        assert_eq!(rules(&format!("{head} {faulty};")), [rule], "{faulty}");
        assert_eq!(rules(&format!("{head} {sound};")), [""; 0], "{sound}");
    }
}

#[test]
fn a_copied_message_is_still_an_instance_of_its_class() {
    let source = "import { BaseMessage, ToolMessage } from '@langchain/core/messages';
        export const reducers = {
          f(a: BaseMessage[], b: BaseMessage[]) {
            for (const it of a) if (a.length > 2 && it instanceof ToolMessage) it.content = 'elided';
            return [...a, ...b];
          },
        };
        const f = reducers.f;";
    assert_eq!(rules(source), ["mutates-state"]);
    assert_eq!(project(source).findings("check state.ts:reducers.f --cases 100"), ["mutates-state reducers.f"]);
}

#[test]
fn maps_sets_and_dates_compare_by_content() {
    let sandbox = project(
        "
        const union = (a: Set<string>, b: Set<string>) => new Set([...a, ...b]);
        const merge = (a: Map<string, number>, b: Map<string, number>) => new Map([...a, ...b]);
        const latest = (a: Date, b: Date) => new Date(Math.max(a.getTime(), b.getTime()));
        ",
    );
    let report = sandbox.json("check state.ts:union state.ts:merge state.ts:latest");
    assert_eq!(
        ["union", "merge", "latest"].map(|name| verdicts(reducer(&report, name))[..4].to_owned()),
        ["hhhh", "hhvh", "hhhh"]
    );
}

#[test]
fn null_and_undefined_are_separate_cases() {
    let none_safety = |body: &str| {
        let source = format!("const f = (a: string[], b: string[]) => {body};");
        verdicts(&project(&source).json("check state.ts:f")["reducers"][0]).pop().unwrap()
    };
    assert_eq!(none_safety("[...(a ?? []), ...(b ?? [])]"), 'h');
    assert_eq!(none_safety("[...(a ?? []), ...(b === null ? [] : b)]"), 'v');
    assert_eq!(none_safety("[...(a ?? []), ...(b === undefined ? [] : b)]"), 'v');
}

#[test]
fn a_date_does_not_survive_a_checkpoint() {
    let state = |body: &str| {
        project(&format!(
            "import {{ Annotation }} from '@langchain/langgraph';
             const State = Annotation.Root({{ seen: Annotation<Date>({{ reducer: (a, b) => {body} }}) }});"
        ))
        .findings("check")
    };
    assert!(state("(a.getTime() > b.getTime() ? a : b)")[0].starts_with("breaks-after-checkpoint"));
    assert_eq!(state("(new Date(a) > b ? new Date(a) : b)"), [""; 0]);
}

#[test]
fn a_reducer_loads_through_aliases_workspaces_and_commonjs_without_starting_the_application() {
    let sandbox = project(
        "
        import { StateSchema, ReducedValue } from '@langchain/langgraph';
        import { z } from 'zod';
        import { cap } from '@/limits';
        import { join } from '@shop/shared';
        enum Keep { Newest = 3 }
        const State = new StateSchema({
          log: new ReducedValue(z.array(z.string()).default(() => []), { reducer: (a, b) => cap(join(a, b), Keep.Newest) }),
        });
        throw new Error('the application started');
        ",
    )
    .with("tsconfig.json", r#"{ /* comment */ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }"#)
    .with("package.json", r#"{ "workspaces": ["packages/*"] }"#)
    .with("packages/shared/package.json", r#"{ "name": "@shop/shared", "main": "dist/index.js" }"#)
    .with("packages/shared/src/index.ts", "export const join = <T,>(a: T[], b: T[]): T[] => [...a, ...b];")
    .with("lib/limits.js", "module.exports = { cap: (items, most) => items.slice(-most) };");
    let report = sandbox.json("check");
    assert_eq!(verdicts(&report["reducers"][0]), "hhvvv", "{report}");
}

#[test]
fn effects_are_refused() {
    let sandbox = project(
        "
        import fs from 'node:fs';
        const f = (a: number, b: number) => { fs.writeFileSync('written.txt', 'x'); return a + b; };
        ",
    );
    assert_eq!(sandbox.findings("check state.ts:f"), ["side-effect f"]);
    assert!(!sandbox.path("written.txt").exists());
}

#[test]
fn without_node_python_is_checked_and_typescript_says_why_not() {
    let sandbox = Sandbox::app("def f(a: int, b: int): return a + b").with("state.ts", "const f = (a, b) => a + b;");
    let run = |target: &str| -> crate::sandbox::Run {
        sandbox.command(&format!("check {target}")).env("PATH", PYTHON.parent().unwrap()).output().unwrap().into()
    };
    run("app.py:f").exits(0);
    run("state.ts:f").exits(2).says("Node");
}

#[test]
fn a_set_does_not_drop_an_object_that_arrives_again() {
    let idempotence = |item: &str| {
        let source = format!("const f = (a: {item}[], b: {item}[]) => [...new Set([...a, ...b])];");
        project(&source).json("check state.ts:f")["reducers"][0]["laws"]["idempotence"]["verdict"].clone()
    };
    assert_eq!([idempotence("{ id: string }"), idempotence("string")], ["violated", "holds"]);
}

#[test]
fn a_misspelt_key_or_an_async_function_is_no_reducer() {
    let sandbox = project(
        "
        import { Annotation } from '@langchain/langgraph';
        const State = Annotation.Root({
          misspelt: Annotation<number>({ reduce: (a, b) => a + b, default: () => 0 }),
          promised: Annotation<number>({ reducer: async (a, b) => a + b, default: () => 0 }),
          older: Annotation<number>({ value: (a, b) => a + b, default: () => 0 }),
        });
        ",
    );
    assert_eq!(sandbox.findings("check"), ["reducer-not-installed misspelt", "reducer-not-installed promised"]);
}

#[test]
fn inputs_keep_to_tagged_unions_and_zod_formats() {
    let sandbox = project(
        "
        import { Annotation, ReducedValue, StateSchema } from '@langchain/langgraph';
        import { z } from 'zod';
        type Action = { type: 'add'; item: string } | { type: 'clear' };
        const Todos = Annotation.Root({
          todos: Annotation<string[], Action>({ reducer: (s, a) => (a.type === 'add' ? [...s, a.item] : []), default: () => [] }),
        });
        const list = z.array(z.string()).default(() => []);
        const Links = new StateSchema({
          hosts: new ReducedValue(list, { inputSchema: z.url(), reducer: (a, b) => [...a, new URL(b).host] }),
          tags: new ReducedValue(list, { inputSchema: z.string().transform((s) => s.split(',')), reducer: (a, b) => [...a, ...b.map((it) => it.trim())] }),
        });
        ",
    );
    assert!(!sandbox.run("check --strict").exits(0).stdout.contains("[undefined]"));
}

#[test]
fn a_global_pattern_that_remembers_its_place_is_found() {
    let source = r"
        const TICKET = /[A-Z]{2}-\d+/g;
        const f = (a: string[], b: string[]) => [...a, ...b.filter((it) => TICKET.test(it))];
        ";
    assert_eq!(project(source).findings("check state.ts:f"), ["nondeterministic f"]);
    assert_eq!(project(&source.replace("/g;", "/;")).findings("check state.ts:f"), [""; 0]);
}
