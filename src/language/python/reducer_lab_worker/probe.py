"""The close look: one scenario, on fresh copies, with every value sent back."""

from typing import Any

from . import guard, values
from .calls import FATAL, UNBUILT, built, equal, fold
from .session import Session
from .watchdog import watch


def probe(
    session: Session, scenario: dict[str, Any], expressions: list[str], mode: str, step: str, patience: float
) -> Any:
    # The second process keeps its outside variables, so a result that depends on earlier calls differs there.
    if mode != "elsewhere":
        session.refresh()
    watch.patience = patience
    start, history, updates = (built(scenario[part]) for part in ("start", "history", "updates"))
    if any(it is UNBUILT for it in (start, history, updates)):
        return None
    state = fold(session.expression(step), start, history)
    reply: dict[str, Any] = {"state": values.encode(state), "outcomes": [], "operands": [], "effects": []}
    results = []

    def evaluate(code: str, operands: list[Any]) -> None:
        watch.progress += 1
        try:
            value = session.expression(code)(*operands)
        except BaseException as error:
            # After a hang, the other expressions would only hang again.
            copies = len(expressions) - len(reply["outcomes"]) if isinstance(error, FATAL) else 1
            reply["outcomes"] += [{"error": session.describe_error(error)}] * copies
        else:
            results.append(value)
            reply["outcomes"].append({"ok": values.encode(value)})

    if mode == "watched":
        operands = [values.fresh(it) for it in (state, *updates)]
        before, variables = values.encode(operands), session.outside.snapshot()
        guard.effects.clear()
        evaluate(expressions[0], operands)
        reply["effects"] = [effect.described(session.owns) for effect in guard.effects[:4]]
        reply["operands"] = list(zip(before, values.encode(operands), strict=True))
        after_one = session.outside.snapshot()
    while len(reply["outcomes"]) < len(expressions):
        evaluate(expressions[len(reply["outcomes"])], [state, *updates])
    if mode == "watched" and after_one != variables:
        after_two = session.outside.snapshot()
        changed = [key for key, value in after_one.items() if variables.get(key) != value]
        reply["variables"] = [{"name": key[1], "settles": after_two.get(key) == after_one[key]} for key in changed]

    reply["has_read_data"] = guard.has_read_data()
    reply["equal"] = len(results) == len(expressions) > 1 and equal(results[0], results[1])
    if len(results) > 1 and not reply["equal"] and reply["outcomes"][0] == reply["outcomes"][1]:
        session.compares_fields = True
    return reply
