"""The request loop: one line of JSON in, one line of JSON out."""

import gc
import importlib
import json
import os
import sys
import warnings
from typing import Any, BinaryIO

from . import guard, watchdog
from .session import Session


def main(requests: BinaryIO, policy: dict[str, Any]) -> None:
    # The protocol moves to private descriptors, so that user code can print and read without harm.
    replies = os.dup(1)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    warnings.simplefilter("ignore")
    # Imports and pools make many objects and few cycles, so collecting at the usual rate is wasted.
    gc.set_threshold(50_000, 20, 100)
    watchdog.start(replies)
    guard.install(policy, os.environ["TMPDIR"])

    session = Session()
    with open(replies, "wb") as out:
        out.write(b"{}\n")
        out.flush()
        for line in requests:
            request = json.loads(line)
            out.write(json.dumps(answer(session, request), ensure_ascii=False).encode(errors="replace") + b"\n")
            out.flush()
    # Threads that user code started must not keep the process alive.
    os._exit(0)


def answer(session: Session, request: dict[str, Any]) -> Any:
    """Calls `module.function` of this package. Modules load on first use, since some import LangGraph."""
    module, _, function = request.pop("call").partition(".")
    qualified = f"{__package__}.{module}"
    try:
        with watchdog.busy():
            handler = getattr(sys.modules.get(qualified) or importlib.import_module(qualified), function)
            return {"ok": handler(session, **request)}
    except BaseException as error:
        return {"error": session.describe_error(error)}
