"""The stages of a graph. Each starts at a node that runs alone, and returns the node where the next one starts.

A stage is correct unless it is told a fault. The fault is only an intention: real runs decide what is true.
"""

from collections.abc import Callable

from model import END, GATHERING, PLAIN, START, Choice, Graph, Node, Program


def step(p: Program) -> Node:
    kinds = p.rng.choices([*PLAIN, *PLAIN, *GATHERING, "latest"], k=p.rng.randint(0, 2))
    return p.node(*(p.key(it) for it in kinds), is_alone=True)


def choose(p: Program, node: Node, choice: Choice) -> None:
    if p.rng.random() < 0.35:
        node.goto = choice
    else:
        node.router = choice


def join(p: Program, ends: list[Node], how: str) -> Node:
    last = step(p)
    last.is_deferred = how == "defer"
    if how == "list":
        p.edge(ends, last)
    else:
        for end in ends:
            p.edge(end, last)
    return last


def line(p: Program, first: Node, fault: str) -> Node:
    key = p.key(*PLAIN, *GATHERING)
    first.writes[key.name] = p.value(key, first)
    last = p.node(key, is_alone=True)
    if fault == "two commands":
        last.second = dict(last.writes)
    elif key.reducer and p.rng.random() < 0.4:
        last.writes[key.name] = f"Overwrite({last.writes[key.name]})"
    p.edge(first, last)
    return last


def fan(p: Program, first: Node, fault: str) -> Node:
    kinds = {"plain key": PLAIN, "replacing": ["latest"], "old + own": ["latest items"], "same entry": ["merged"]}
    shared = p.key(*kinds.get(fault, GATHERING))
    branches = [p.node(shared, p.key(*PLAIN)) for _ in range(p.rng.randint(2, 3))]
    shared.lost = fault == "lost reducer"
    for node in branches:
        value = node.writes[shared.name]
        node.writes[shared.name] = {
            "two overwrites": f"Overwrite({value})",
            "old + own": f"{p.read(shared)} + {value}",
            "same entry": f'{{"status": "{node.name}"}}',
        }.get(fault, value)
        if p.rng.random() < 0.2:
            node.test, node.extra = p.flag(), {shared.name: node.writes.pop(shared.name)}
    if p.rng.random() < 0.3:
        choose(p, first, Choice("", [it.name for it in branches]))
    else:
        for node in branches:
            p.edge(first, node)
    if fault == "uneven" or p.rng.random() < 0.3:
        # It writes what the other branch wrote, but a step later.
        longer = p.node(p.keys[-1])
        p.edge(branches[0], longer)
        how = "edges" if fault == "uneven" else p.rng.choice(["list", "defer"])
        return join(p, [longer, *branches[1:]], how)
    return join(p, branches, p.rng.choice(["list", "defer", "edges"]))


def branch(p: Program, first: Node, fault: str) -> Node:
    shared, test = p.key(*PLAIN), p.flag()
    left, right = p.node(shared), p.node(shared)
    if fault == "goto beside edge":
        first.goto = Choice(test, [left.name], [right.name])
        p.edge(first, right)
    elif p.rng.random() < 0.3:
        verdict = p.key("text")
        first.writes[verdict.name] = f'"yes" if {test} else "no"'
        first.router = Choice(f'{p.read(verdict)} == "yes"', [left.name], [right.name])
    else:
        choose(p, first, Choice(test, [left.name], [right.name]))
    if fault == "both routes":
        choice = first.goto or first.router
        assert choice
        choice.then.append(right.name)
    return join(p, [left, right], "list" if fault == "waits for both" else p.rng.choice(["edges", "edges", "defer"]))


def optional(p: Program, first: Node, fault: str) -> Node:
    shared = p.key(*GATHERING)
    always, sometimes = p.node(shared), p.node(shared)
    choose(p, first, Choice(p.flag(), [always.name, sometimes.name], [always.name]))
    return join(p, [always, sometimes], "list" if fault else p.rng.choice(["edges", "defer"]))


def sibling_router(p: Program, first: Node, fault: str) -> Node:
    key = p.key("text")
    writer, decider, detour = p.node(), p.node(), p.node(p.key(*PLAIN))
    writer.writes[key.name] = f'"yes" if {p.flag()} else "no"'
    p.edge(first, writer)
    p.edge(first if fault else writer, decider)
    last = join(p, [detour], "edges")
    # A caller's value passes the test too, so that the detour can be reached in spite of the fault.
    decider.router = Choice(f'{p.read(key)} in ("yes", "held")', [detour.name], [last.name])
    return last


def sends(p: Program, first: Node, fault: str) -> Node:
    kind = {"plain key": "items", "replacing": "latest items"}.get(fault, p.rng.choice(["log", "unique"]))
    worker = p.node()
    worker.is_sent = True
    item = f'state.get("{p.topic.name}", "")' if fault == "not sent" else 'state["item"]'
    worker.writes[p.key(kind).name] = f"[{item}]"
    items = p.rng.choice(
        ['["x", "y"]', f'{p.read(p.topic)}.upper().split() + ["z"]', f'(["x"] if {p.flag()} else ["x", "y"])']
    )
    choose(p, first, Choice("", [worker.name], sends=items))
    return join(p, [worker], "edges")


def loop(p: Program, first: Node, fault: str) -> Node:
    body = [step(p) for _ in range(p.rng.randint(1, 2))]
    last, counting = step(p), p.rng.choice(body)
    for source, target in zip([first, *body], body, strict=False):
        p.edge(source, target)
    if fault == "not cleared" or (not fault and p.rng.random() < 0.2):
        queue = p.key("log" if fault else "items")
        first.writes[queue.name] = '["x", "y"]'
        counting.writes[queue.name] = "[]" if fault else f"{p.read(queue)}[1:]"
        test = p.read(queue)
    else:
        counter = p.key("number", "number", "total")
        if not counter.reducer:
            first.writes[counter.name] = "0"
        raised = "1" if counter.reducer else f"{p.read(counter)} + 1"
        if fault == "raised on a copy":
            counting.statements.append(f"{p.place(counter.name)} = {p.read(counter)} + 1")
        elif fault != "never raised":
            counting.writes[p.misspelt(counter.name) if fault else counter.name] = raised
        test = f"{p.read(counter)} < 3"
    if p.rng.random() < 0.4:
        test += f" and {p.flag()}"
    choose(p, body[-1], Choice(test, [body[0].name], [last.name]))
    return last


def subgraph(p: Program, first: Node, fault: str) -> Node:
    result = p.key("log" if fault == "echo" else p.rng.choice(["log", "unique", "merged"]))
    if p.rng.random() < 0.6:
        first.writes[result.name] = p.value(result, first)
    outer = []
    for _ in range(2 if fault == "shared output" else p.rng.randint(1, 2)):
        node, private = p.node(), p.key(*PLAIN, private=True)
        inner = Graph(f"{node.name}_graph", f"{node.name.title()}State", [p.topic, result, private])
        one, two = p.node(private, graph=inner), p.node(result, private, graph=inner)
        inner.edges += [(START, one.name), (START if fault == "inner conflict" else one.name, two.name)]
        inner.edges.append((two.name, END))
        p.subgraphs.append(inner)
        if fault != "shared output" and p.rng.random() < 0.3:
            passed = [p.topic, result] if fault == "echo" else [p.topic]
            given = ", ".join(f'"{it.name}": {p.read(it)}' for it in passed)
            node.statements.append(f"result = {inner.name}.invoke({{{given}}})")
            node.writes[result.name] = f'result["{result.name}"]'
        else:
            node.subgraph = inner
            inner.input_keys = None if fault == "echo" else [p.topic]
            inner.output_keys = None if fault == "shared output" else [result]
            if fault == "shared output" and p.rng.random() < 0.5:
                inner.schema, inner.keys, inner.input_keys = "State", None, None
                p.keys.append(private)
        p.edge(first, node)
        outer.append(node)
    return join(p, outer, "edges")


def tangle(p: Program, first: Node, fault: str) -> Node:
    """Random forward edges over few keys, for the cases that nobody thought of."""
    keys = [p.key(*PLAIN), p.key(*GATHERING), p.key("text", "latest")]
    nodes = [first]
    for _ in range(p.rng.randint(3, 5)):
        node = p.node(*p.rng.sample(keys, p.rng.randint(0, 2)))
        sources = p.rng.sample(nodes, min(len(nodes), p.rng.choice([1, 1, 2])))
        if len(sources) == 2 and p.rng.random() < 0.4:
            p.edge(sources, node)
        else:
            for source in sources:
                if source.goto or source.router or p.rng.random() < 0.7:
                    p.edge(source, node)
                else:
                    choose(p, source, Choice(p.flag(), [node.name], [END]))
        nodes.append(node)
    return join(p, nodes[-2:], "defer")


SHAPES: dict[Callable[[Program, Node, str], Node], list[str]] = {
    line: ["two commands"],
    fan: ["plain key", "plain key", "replacing", "old + own", "same entry", "two overwrites", "lost reducer", "uneven"],
    branch: ["both routes", "goto beside edge", "waits for both"],
    optional: ["waits for both"],
    sibling_router: ["stale read"],
    sends: ["plain key", "replacing", "not sent"],
    loop: ["never raised", "misspelt counter", "raised on a copy", "not cleared"],
    subgraph: ["echo", "echo", "shared output", "inner conflict"],
}
