"""Runs each program of a JSON list in a process of its own, and prints how each ended: its exit code and its errors.

The processes are forks, so that LangGraph is imported once and not for each.
"""

import json
import os
import runpy
import sys
import traceback
from pathlib import Path

import langgraph.graph  # noqa: F401

program, log = Path("_each.py"), Path("_each.log")
ends = []
for source in json.loads(Path("_programs.json").read_text()):
    program.write_text(source)
    if os.fork() == 0:
        os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.argv, code = [str(program)], 0
        try:
            runpy.run_path(str(program.resolve()), run_name="__main__")
        except SystemExit as stop:
            print(stop.code or "", end="", file=sys.stderr)
            code = int(bool(stop.code))
        except BaseException:
            traceback.print_exc()
            code = 1
        sys.stderr.flush()
        os._exit(code)
    ends.append((os.waitstatus_to_exitcode(os.wait()[1]), log.read_text()))
    program.unlink()
    log.unlink()
print(json.dumps(ends))
