"""The request loop: one line of JSON in, one line of JSON out."""

import gc
import importlib
import json
import os
import sys
import warnings
from typing import Any, BinaryIO

from . import guard, isolation, watchdog
from .session import Session
from .wire import wire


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
    with open(replies, "wb") as wire.replies:
        wire.requests = requests
        wire.send({})
        try:
            while line := requests.readline():
                wire.send(answer(session, json.loads(line)))
        finally:
            # Threads that user code started must not keep the process alive.
            os._exit(int(sys.exc_info()[0] is not None))


def answer(session: Session, request: dict[str, Any]) -> Any:
    """Calls `module.function` of this package. Modules load on first use, since some import LangGraph."""
    module, _, function = request.pop("call").rpartition(".")
    qualified = f"{__package__}.{module}"
    try:
        with watchdog.busy():
            if (libraries := request.pop("isolated_after", None)) is not None:
                isolation.preload(libraries)
                if not isolation.fork():
                    return {"ok": None}
            guard.refuse("fork")
            handler = getattr(sys.modules.get(qualified) or importlib.import_module(qualified), function)
            return {"ok": handler(session, **request)}
    except BaseException as error:
        return {"error": session.describe_error(error)}
