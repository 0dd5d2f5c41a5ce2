"""Runs reducer-lab on a folder of programs, and splits its report by file."""

import json
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Report:
    findings: list[dict[str, Any]] = field(default_factory=list)
    # It says that it could not follow some of the file's code.
    has_gaps: bool = False

    def outcome(self, key: str) -> str:
        """How it accounts for an InvalidUpdateError at this key."""
        keys = {it.get("key") for it in self.findings if it["rule"] == "write-conflict"}
        facts = [row for it in self.findings for row in (it.get("witness") or {}).get("facts", [])]
        if key in keys:
            return "reported"
        if any(label == "leads to" and text.startswith("write-conflict") for label, text in facts):
            return "reported under its cause"
        if any(it["rule"] == "reducer-not-installed" and it.get("key") == key for it in self.findings):
            return "reported under its cause"
        if keys:
            return "reported without that key"
        return "not followed" if self.has_gaps else "missed"


def check(binary: Path, folder: Path, options: list[str]) -> dict[str, Report]:
    # The laws are not judged here, and at their default number of cases they take nearly all the time.
    options = ["--cases=20", *options]
    command = [str(binary), "--python", sys.executable, "check", ".", "--format=json", "--jobs=1", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 1, 3):
        raise RuntimeError(f"reducer-lab ended with {done.returncode} in {folder}: {done.stderr}")
    whole = json.loads(done.stdout)
    reports: dict[str, Report] = defaultdict(Report)
    for finding in whole["findings"]:
        reports[Path(finding["file"]).name].findings.append(finding)
    unchecked = [it for it in whole["coverage"]["graphs"] if it["nodes_checked"] < it["nodes"] or not it["nodes"]]
    for gap in whole.get("not_analysed", []) + unchecked:
        reports[Path(gap["file"]).name].has_gaps = True
    return reports
