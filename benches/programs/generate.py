"""Makes a program from a seed: a few stages in a row, most often with one fault or none."""

from edits import EDITS
from shapes import SHAPES, step, tangle

from model import END, START, Program

STAGE_FAULTS = [(shape, fault) for shape, faults in SHAPES.items() for fault in faults]


def make(seed: int) -> Program:
    p = Program(seed)
    rng = p.rng
    stages = [(shape, "") for shape in rng.choices(list(SHAPES), k=rng.randint(1, 2))]
    edits = [(edit, False) for edit in rng.sample(EDITS, rng.randint(0, 2))]
    for _ in range(rng.choices([0, 1, 2], [30, 62, 8])[0]):
        match rng.choices(["stage", "edit", "tangle"], [50, 35, 15])[0]:
            case "stage":
                stages[rng.randrange(len(stages))] = rng.choice(STAGE_FAULTS)
            case "edit":
                edits.append((rng.choice(EDITS), True))
            case _:
                stages[-1] = (tangle, "random edges")
    last = step(p)
    p.main.edges.append((START, last.name))
    for shape, fault in stages:
        last = shape(p, last, fault)
    if rng.random() < 0.7:
        p.main.edges.append((last.name, END))
    nodes = [it for it in p.main.nodes if not (it.subgraph or it.is_sent)]
    rng.shuffle(nodes)
    # Faults come first, in case there are fewer nodes than edits.
    edited = list(zip(nodes, reversed(edits), strict=False))
    for node, (edit, is_fault) in edited:
        edit(p, node, is_fault)
    p.faults = [f"{shape.__name__}: {fault}" for shape, fault in stages if fault]
    p.faults += [f"{node.name}: {edit.__name__}" for node, (edit, is_fault) in edited if is_fault]
    return p
