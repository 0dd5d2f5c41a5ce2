"""Keeps what a data file said out of the messages of exceptions."""

import builtins
import linecache
import re
import traceback

# Those of the interpreter's own messages.
COMMON = """
    object has attribute type unsupported operand subscriptable iterable callable argument arguments missing required
    positional keyword unexpected expected found index range must only concatenate literal invalid base convert string
    could isoformat does match format valid nonetype defined name such file directory module named support item
    database assignment takes given value values enough unpack many validation error errors field input should instance
"""
# A shorter word holds no secret.
WORD = re.compile(r"[^\W_]{4,}")


def public(error: BaseException, message: str) -> str:
    """`message`, with only the words that stand in the code which raised it."""
    files = {frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)}
    source = " ".join([COMMON, *vars(builtins), *("".join(linecache.getlines(file)) for file in files)])
    known = set(WORD.findall(source.lower()))
    return WORD.sub(lambda word: word[0] if word[0].lower() in known else "…", message)
