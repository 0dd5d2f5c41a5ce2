"""Decides from real runs whether what a finding says is so."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from langgraph.errors import GraphRecursionError
from pydantic import ValidationError
from record import Call, Step
from spy_steps import Runaway
from truth import Truth

from model import EMPTY, HELD, NUMBER


class Claim(NamedTuple):
    subject: str
    key: str
    nodes: set[str]
    is_error: bool


def claim_of(finding: dict[str, Any]) -> Claim:
    subject = finding["subject"].rpartition(".")[2]
    # A node of a subgraph may be named with its path.
    nodes = {it.rpartition("|")[2].rpartition("/")[2] for it in finding.get("nodes", [])}
    return Claim(subject, finding.get("key", subject), nodes, finding["severity"] == "error")


def steps(truth: Truth) -> Iterator[Step]:
    return (step for run in truth.runs for step in run.steps)


def calls(truth: Truth, claim: Claim) -> list[Call]:
    return [call for run in truth.runs for call in run.calls if call.node in claim.nodes]


def written_twice(claim: Claim, step: Step) -> bool:
    return sum(it in claim.nodes for it in step.writers(claim.key)) > 1


def write_conflict(claim: Claim, truth: Truth) -> bool:
    met = [claim.key in run.conflicts and any(written_twice(claim, it) for it in run.steps) for run in truth.runs]
    spared = [run for run, is_met in zip(truth.runs, met, strict=True) if not is_met and not run.failure]
    return any(met) and not (claim.is_error and any(run.reached(claim.nodes) for run in spared))


def order_dependent(claim: Claim, truth: Truth) -> bool:
    return any(written_twice(claim, step) for step in steps(truth))


def router_misses_write(claim: Claim, truth: Truth) -> bool:
    return any(
        call.is_router and call.node in claim.nodes and claim.key in {*call.reads, *call.missing}
        for step in steps(truth)
        for call in step.calls
        # Another Send to the router's own node is a sibling too.
        if (Counter(step.writers(claim.key)) - Counter([call.node])).keys() & claim.nodes
    )


def unknown_key(claim: Claim, truth: Truth) -> bool:
    is_kept = any(claim.nodes.intersection(step.writers(claim.key)) for step in steps(truth))
    return not is_kept and any(claim.key in call.returned for call in calls(truth, claim))


def unknown_read(claim: Claim, truth: Truth) -> bool:
    seen = calls(truth, claim)
    lacking = {(it.node, it.is_router) for it in seen if claim.key in it.missing}
    return bool(lacking - {(it.node, it.is_router) for it in seen if claim.key in it.reads})


def comes_twice(held: Any, written: Any, after: Any) -> bool:
    if isinstance(held, int) and isinstance(written, int) and isinstance(after, int):
        return bool(HELD[NUMBER] <= held <= written and after >= 2 * held)
    if isinstance(held, list) and isinstance(written, list) and isinstance(after, list):
        return bool(held) and all(it in written and after.count(it) >= 2 * held.count(it) for it in held)
    return False


def echo(claim: Claim, truth: Truth) -> bool:
    return any(
        comes_twice(step.before.get(key), value, step.after.get(key))
        for step in steps(truth)
        for task, key, value in step.writes
        # A node that runs twice writes its own name twice, which is no echo.
        if task in claim.nodes and key == claim.key and value != [task]
    )


def join_runs_twice(claim: Claim, truth: Truth) -> bool:
    counts = (Counter(step.scope for step in run.steps if claim.subject in step.tasks) for run in truth.runs)
    return any(count > 1 for by_scope in counts for count in by_scope.values())


def join_never_runs(claim: Claim, truth: Truth) -> bool:
    ends = ({step.scope: step for step in run.steps} for run in truth.runs if not run.failure)
    return any(step.waiting & {claim.subject, *claim.nodes} for last in ends for step in last.values())


def stray_edge(claim: Claim, truth: Truth) -> bool:
    """A node with a goto was followed by the target of its static edge."""
    graphs = [truth.program.main, *truth.program.subgraphs]
    has_a_goto = any(it.name == claim.subject and it.goto for graph in graphs for it in graph.nodes)
    targets = {end for graph in graphs for start, end in graph.edges if start == claim.subject}
    return has_a_goto and any(run.reached({claim.subject, it}) for run in truth.runs for it in targets)


def stuck_loop(claim: Claim, truth: Truth) -> bool:
    tested = defaultdict(list)
    for number, run in enumerate(truth.runs):
        for call in run.calls:
            if call.steers and claim.key in {*call.reads, *call.missing}:
                tested[number, call.node, call.is_router].append(call.reads.get(claim.key))
    turning = [seen for seen in tested.values() if len(seen) > 1]
    # A flag in the test never changes either, though the loop ends.
    is_endless = any(isinstance(run.failure, GraphRecursionError | Runaway) for run in truth.runs)
    return is_endless and bool(turning) and all(it == seen[0] for seen in turning for it in seen)


def mutates_snapshot(claim: Claim, truth: Truth) -> bool:
    is_changed = any(claim.key in it.changed_in_place | (it.assigned - it.returned) for it in calls(truth, claim))
    # An error says that the change gets out. Pydantic hands each node a copy, so there it may not.
    gets_out = any(claim.key in step.leaked for step in steps(truth)) or echo(claim, truth)
    return is_changed and (gets_out or not claim.is_error)


def finish_order_dependent(claim: Claim, truth: Truth) -> bool:
    return any(step.leaked and len(step.tasks) > 1 for step in steps(truth))


def bad_write(claim: Claim, truth: Truth) -> bool:
    def fits(value: Any, declared: str) -> bool:
        items = value if isinstance(value, list) else []
        return isinstance(value, type(EMPTY[declared])) and all(isinstance(it, str) for it in items)

    return any(
        not fits(step.after[key.name], key.type)
        for key in truth.program.keys + truth.program.private_keys
        for step in steps(truth)
        if key.name == claim.key and key.name in step.after
    )


def reducer_not_installed(claim: Claim, truth: Truth) -> bool:
    return claim.key in truth.plain and any(it.reducer for it in truth.program.keys if it.name == claim.key)


RULES: dict[str, Callable[[Claim, Truth], bool]] = {
    "bad-write": bad_write,
    "echo": echo,
    "finish-order-dependent": finish_order_dependent,
    "join-never-runs": join_never_runs,
    "join-runs-twice": join_runs_twice,
    "mutates-snapshot": mutates_snapshot,
    "order-dependent": order_dependent,
    "reducer-not-installed": reducer_not_installed,
    "router-misses-write": router_misses_write,
    "stray-edge": stray_edge,
    "stuck-loop": stuck_loop,
    "unknown-key": unknown_key,
    "unknown-read": unknown_read,
    "write-conflict": write_conflict,
}


def judge(finding: dict[str, Any], truth: Truth) -> str:
    claim, holds = claim_of(finding), RULES.get(finding["rule"])
    # The reducers are pure and take every value of their types, so no other rule can apply.
    if holds is None:
        return "contradicted"
    # LangGraph's error for two Overwrites names no key, and so a finding may not.
    is_keyless = holds is write_conflict and "key" not in finding
    keys = {key for run in truth.runs for key in run.conflicts} if is_keyless else {claim.key}
    if any(holds(claim._replace(key=key), truth) for key in keys):
        return "confirmed"
    # No run gets past a stuck loop, or past a value that pydantic refuses.
    is_cut_short = any(
        isinstance(run.failure, ValidationError) or (run.failure and not run.reached(claim.nodes)) for run in truth.runs
    )
    is_seen = any(run.reached(claim.nodes) and not run.failure for run in truth.runs)
    # Nor does one get past a join that waits in vain.
    is_cut_short = is_cut_short or any(step.waiting for run in truth.runs for step in run.steps[-1:])
    return "hidden" if is_cut_short and not is_seen else "contradicted"
