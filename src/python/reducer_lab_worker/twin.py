"""The second worker lives at another time, so a result that depends on the clock differs there."""

import datetime
import gc
import threading
import time
from collections.abc import Callable
from typing import Any

# Early enough that nothing has expired yet, whatever timestamp an input carries.
NOW = 1.25


def stop_the_clock() -> None:
    threading.current_thread().name = "Twin"
    strftime, localtime = time.strftime, time.localtime

    def at_now(convert: Callable[[float], Any]) -> Callable[..., Any]:
        return lambda seconds=None: convert(NOW if seconds is None else seconds)

    vars(time).update(
        {name: at_now(getattr(time, name)) for name in ("localtime", "gmtime", "ctime")},
        time=lambda: NOW,
        time_ns=lambda: int(NOW * 1e9),
        strftime=lambda pattern, moment=None: strftime(pattern, moment or localtime(NOW)),
    )
    # A subclass would break `isinstance` and pydantic, so the built-in type is changed in place.
    gc.get_referents(vars(datetime.datetime))[0].update(
        now=classmethod(lambda cls, tz=None: cls.fromtimestamp(NOW, tz)),
        utcnow=classmethod(lambda cls: cls(1970, 1, 1) + datetime.timedelta(seconds=NOW)),
    )
