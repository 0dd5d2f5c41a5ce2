"""Holds the graph findings of `reducer-lab check` against real runs of generated LangGraph programs.

Run it with a Python that has LangGraph. It prints each disagreement and then the counts, and exits with 1 if there is
a disagreement: a finding that the runs contradict, or an InvalidUpdateError that the report passes over in silence.
A finding is `hidden` if no run gets far enough to decide it.
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from claims import judge
from generate import make
from langgraph.errors import InvalidUpdateError
from report import Report, check
from spell import spell
from truth import Truth, find_truth

BATCH = 50
MODES = {"source": ["--run=never"], "run": []}
DISAGREEMENTS = ("contradicted", "missed")
Counts = dict[tuple[str, str], Counter[str]]


def verdicts(report: Report, truth: Truth) -> Iterator[tuple[str, str, str]]:
    """Each is what was judged, the verdict, and the text to show if that is a disagreement."""
    for it in report.findings:
        yield it["rule"], judge(it, truth), f"{it['severity']} at line {it['line']}: {it['message']}"
    raised = [run for run in truth.real if isinstance(run.failure, InvalidUpdateError)]
    for key, run in {(run.conflicts or ["?"])[0]: run for run in reversed(raised)}.items():
        flags = {it: run.input[it] for it in truth.program.flags}
        yield "InvalidUpdateError", report.outcome(key), f"at `{key}`, with {flags}"


def compare(binary: Path, seeds: range, root: Path, modes: list[str], counts: Counts) -> None:
    folder = root / f"seeds_{seeds[0]}_{seeds[-1]}"
    folder.mkdir(parents=True, exist_ok=True)
    truths = {}
    for seed in seeds:
        program, file = make(seed), folder / f"program_{seed}.py"
        source = spell(program)
        file.write_text(source)
        try:
            truths[file] = find_truth(program, source)
        except Exception as failure:
            raise RuntimeError(f"seed {seed} made a program that cannot be run: {file}") from failure
    for mode in modes:
        reports = check(binary, folder, MODES[mode])
        for file, truth in truths.items():
            report = reports[file.name]
            counts[mode, "programs"].update(all=1, clean=int(not report.findings), partly_read=int(report.has_gaps))
            for what, verdict, text in verdicts(report, truth):
                counts[mode, what][verdict] += 1
                if verdict in DISAGREEMENTS:
                    print(f"{verdict} {what} ({mode}), seed {truth.program.seed}, {file.relative_to(root)}")
                    print(f"    {text}\n    planted: {'; '.join(truth.program.faults) or 'nothing'}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the reducer-lab executable")
    parser.add_argument("--count", type=int, default=200, help="how many programs (default: 200)")
    parser.add_argument("--seed", type=int, default=0, help="the first program's seed; the others count up from it")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the programs there")
    parser.add_argument("--also-run", action="store_true", help="also judge the default `check`, which runs the graphs")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    modes = list(MODES) if options.also_run else ["source"]
    counts: Counts = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as scratch:
        for at in range(0, len(seeds), BATCH):
            compare(options.binary.resolve(), seeds[at : at + BATCH], options.keep or Path(scratch), modes, counts)
    for (mode, what), counted in sorted(counts.items()):
        print(f"{mode:7}{what:24}" + ", ".join(f"{count} {verdict}" for verdict, count in counted.most_common()))
    disagreements = sum(counted[it] for counted in counts.values() for it in DISAGREEMENTS)
    print(f"disagreements: {disagreements}")
    return int(disagreements > 0)


if __name__ == "__main__":
    sys.exit(main())
