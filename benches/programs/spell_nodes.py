"""Spells nodes and routers, each in a style drawn for it."""

from typing import NamedTuple

from model import END, START, Choice, Node, Program


class Spelt(NamedTuple):
    # Top-level definitions, and the arguments that follow the node's name in the builder's call.
    blocks: list[str]
    arguments: str


def block(head: str, lines: list[str]) -> str:
    return "\n    ".join([head, *"\n".join(lines).split("\n")])


def name_of(node: str) -> str:
    return node if node in (START, END) else f'"{node}"'


def names_of(nodes: list[str]) -> str:
    return ", ".join(map(name_of, nodes))


def one_or_list(items: list[str]) -> str:
    return items[0] if len(items) == 1 else f"[{', '.join(items)}]"


def literal(writes: dict[str, str], *first: str) -> str:
    return "{" + ", ".join([*first, *(f'"{key}": {value}' for key, value in writes.items())]) + "}"


def keywords(writes: dict[str, str], *first: str) -> str:
    return ", ".join([*first, *(f"{key}={value}" for key, value in writes.items())])


def targets(choice: Choice) -> list[str]:
    return list(dict.fromkeys(choice.then + choice.otherwise))


def destination(choice: Choice, labels: dict[str, str] | None = None) -> str:
    if choice.sends:
        return f'[Send("{choice.then[0]}", {{"item": item}}) for item in {choice.sends}]'
    then, otherwise = (
        one_or_list([labels[it] if labels else name_of(it) for it in side]) for side in (choice.then, choice.otherwise)
    )
    return f"{then} if {choice.test} else {otherwise}" if choice.test else then


def whole_state(p: Program, node: Node, writes: dict[str, str]) -> tuple[list[str], str]:
    is_declared = set(writes) <= {it.name for it in node.input_keys or p.keys}
    # An object refuses a key that it does not declare, which is not a fault of the graph.
    if p.style != "typeddict" and not is_declared:
        return [], literal(writes, "**vars(state)")
    if p.rng.random() < 0.4:
        return [f"{p.place(key)} = {value}" for key, value in writes.items()], "state"
    return [], {
        "typeddict": p.rng.choice([literal(writes, "**state")] * 2 + [f"state | {literal(writes)}"]),
        "dataclass": f"replace({keywords(writes, 'state')})",
        "pydantic": f"state.model_copy(update={literal(writes)})",
    }[p.style]


def returning(p: Program, node: Node, writes: dict[str, str], blocks: list[str]) -> list[str]:
    rng, lines, update = p.rng, list[str](), literal(writes)
    is_harmless = node.is_alone and not node.statements and not any(it.kind in ("log", "total") for it in p.keys)
    style = rng.choice(["literal", "literal", "literal", "dict", "variable", "helper", "command", "commands"])
    if node.writes_back or (is_harmless and not node.second and rng.random() < 0.3):
        lines, update = whole_state(p, node, writes)
    elif style == "dict":
        update = f"dict({keywords(writes)})"
    elif style == "variable":
        lines, update = ["update = {}", *(f'update["{key}"] = {value}' for key, value in writes.items())], "update"
    elif style == "helper" and not node.statements:
        helper = f"{node.name}_update{len(blocks) or ''}"
        blocks.append(block(f"def {helper}(state):", [f"return {update}"]))
        update = f"{helper}(state)"
    goto = f", goto={destination(node.goto)}" if node.goto else ""
    if node.second or style == "commands":
        return [*lines, f"return [Command(update={update}), Command(update={literal(node.second)}{goto})]"]
    return [*lines, f"return Command(update={update}{goto})" if goto or style == "command" else f"return {update}"]


def body(p: Program, node: Node, blocks: list[str]) -> list[str]:
    lines = list(node.statements)
    if node.extra and not (node.goto or node.writes_back) and p.rng.random() < 0.5:
        added = block(f"if {node.test}:", [f"update.update({literal(node.extra)})"])
        return [*lines, f"update = {literal(node.writes)}", added, "return update"]
    if node.extra:
        lines.append(block(f"if {node.test}:", returning(p, node, node.writes | node.extra, blocks)))
    return lines + returning(p, node, node.writes, blocks)


def spell_node(p: Program, node: Node, schema: str, may_await: bool) -> Spelt:
    options = ", defer=True" if node.is_deferred else ""
    if node.subgraph:
        return Spelt([], node.subgraph.name + options)
    rng, name, blocks = p.rng, node.name, list[str]()
    lines = body(p, node, blocks)
    styles = ["function"] * 4 + ["closure", "class", "partial", "decorated"] + ["async"] * 4 * may_await
    style = rng.choice(styles + ["lambda"] * 3 * (len(lines) == 1))
    state = "state" if rng.random() < 0.3 else f"state: {'Job' if node.is_sent else schema}"
    if node.input_keys is not None:
        if style in ("function", "async") and rng.random() < 0.6:
            state = f"state: {name.title()}Input"
        else:
            state, options = "state", f"{options}, input_schema={name.title()}Input"
    returns = ""
    if node.goto and rng.random() < 0.6:
        if style in ("function", "async"):
            returns = f" -> Command[Literal[{names_of(targets(node.goto))}]]"
        else:
            options += f", destinations=({names_of(targets(node.goto))},)"
    match style:
        case "lambda":
            return Spelt(blocks, f"lambda state: {lines[0].removeprefix('return ')}{options}")
        case "closure":
            inner = block(f"def node({state}):", [it.replace(f'["{name}"]', "[label]") for it in lines])
            made, action = block(f"def make_{name}(label):", [inner, "return node"]), f'make_{name}("{name}")'
        case "class":
            made = block(f"class {name.title()}:", [block(f"def __call__(self, {state}):", lines)])
            action = f"{name.title()}()"
        case "partial":
            made = block(f"def {name}({state}, label):", [it.replace(f'["{name}"]', "[label]") for it in lines])
            action = f'partial({name}, label="{name}")'
        case _:
            prefix = {"decorated": "@traced\n", "async": "async "}.get(style, "")
            made, action = block(f"{prefix}def {name}({state}){returns}:", lines), name
    return Spelt([*blocks, made], action + options)


def spell_router(p: Program, node: Node, choice: Choice, schema: str) -> Spelt:
    rng, labels, paths = p.rng, None, ""
    style = rng.choice(["map", "list", "literal", "bare"])
    if style == "map" and not choice.sends:
        labels = {it: f'"to_{it.lower()}"' for it in targets(choice)}
        paths = ", {" + ", ".join(f"{label}: {name_of(it)}" for it, label in labels.items()) + "}"
    elif style == "list":
        paths = f", [{names_of(targets(choice))}]"
    if rng.random() < 0.25 and node.input_keys is None:
        return Spelt([], f"lambda state: {destination(choice, labels)}{paths}")
    lines = [f"return {destination(choice, labels)}"]
    if choice.test and rng.random() < 0.6:
        then, otherwise = (f"return {destination(Choice('', it), labels)}" for it in (choice.then, choice.otherwise))
        lines = [block(f"if {choice.test}:", [then]), otherwise]
    is_single = not choice.sends and len(choice.then) == 1
    returns = f" -> Literal[{names_of(targets(choice))}]" if style == "literal" and is_single else ""
    return Spelt([block(f"def after_{node.name}(state: {schema}){returns}:", lines)], f"after_{node.name}{paths}")
