import datetime as dates
import gc
import sys
import time
from collections.abc import Callable


def set_clock(now: Callable[[], float]) -> None:
    def defaulting_to_now(convert: Callable[[float], object]) -> Callable[..., object]:
        return lambda seconds=None: convert(now() if seconds is None else seconds)

    strftime = time.strftime
    vars(time).update(
        {name: defaulting_to_now(getattr(time, name)) for name in ("localtime", "gmtime", "ctime")},
        time=now,
        time_ns=lambda: int(now() * 1e9),
        strftime=lambda pattern, moment=None: strftime(pattern, moment or time.localtime()),
    )
    # A subclass would break `isinstance` and pydantic, so the built-in type is changed in place.
    gc.get_referents(vars(dates.datetime))[0].update(
        now=classmethod(lambda cls, tz=None: cls.fromtimestamp(now(), tz)),
        utcnow=classmethod(lambda cls: cls(1970, 1, 1) + dates.timedelta(seconds=now())),
    )
    sys._clear_type_cache()
