"""Changes to one node's body: faults, and the correct code that looks most like each."""

from collections.abc import Callable

from model import PLAIN, Node, Program


def write(p: Program, node: Node, is_fault: bool) -> None:
    key = p.key(*PLAIN, "log")
    node.writes[p.misspelt(key.name) if is_fault else key.name] = p.value(key, node)


def read(p: Program, node: Node, is_fault: bool) -> None:
    name = p.misspelt(p.topic.name) if is_fault else p.topic.name
    gentle = f'state.get("{name}", "")' if p.style == "typeddict" else f'getattr(state, "{name}", "")'
    node.writes[p.key("text").name] = p.rng.choice([gentle, p.place(name)]) + ".upper()"


def input_schema(p: Program, node: Node, is_fault: bool) -> None:
    wanted = p.key("text", given=True)
    # A router without an annotation reads through this schema too, so it holds all the other keys.
    node.input_keys = [it for it in p.keys if it is not wanted or not is_fault]
    node.writes[p.key("text").name] = p.read(wanted) + ".upper()"


def change(p: Program, node: Node, is_fault: bool) -> None:
    key = p.key("items", "table", *(["log"] if is_fault else []), given=True)
    target = p.place(key.name)
    if not is_fault or p.rng.random() < 0.4:
        node.statements.append(f"mine = {target}" + ("" if is_fault else ".copy()"))
        target = "mine"
    value = p.value(key, node)
    on_map = [f'["{node.name}"] = "done"', f".update({value})"]
    on_list = [f'.append("{node.name}")', f".extend({value})", f'.insert(0, "{node.name}")']
    node.statements.append(target + p.rng.choice(on_map if key.kind == "table" else on_list))
    if not is_fault or p.rng.random() < 0.4:
        node.writes[key.name] = target


def assign(p: Program, node: Node, is_fault: bool) -> None:
    key = p.key("text")
    node.statements.append(f"{p.place(key.name)} = {p.value(key, node)}")
    if not is_fault:
        node.writes[key.name] = p.place(key.name)


def extend(p: Program, node: Node, is_fault: bool) -> None:
    key = p.key("log", "total") if is_fault else p.key("items", "number", "unique", "latest items")
    node.writes[key.name] = f"{p.read(key)} + {p.value(key, node)}"


def write_back(p: Program, node: Node, is_fault: bool) -> None:
    if is_fault:
        node.writes_back = True
        p.key("log", "text")


def kind(p: Program, node: Node, is_fault: bool) -> None:
    wrong = [("items", '"x"'), ("text", '["x"]'), ("log", '[["x"]]'), ("number", '"x"'), ("items", 'Overwrite(["x"])')]
    name, value = p.rng.choice(wrong if is_fault else [("log", 'Overwrite(["x"])'), ("items", 'list("xy")')])
    node.writes[p.key(name).name] = value


EDITS: list[Callable[[Program, Node, bool], None]] = [
    write,
    read,
    input_schema,
    change,
    assign,
    extend,
    write_back,
    kind,
]
