"""All that waits for a GPU and the released weights, with one report: OUT/report.md."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

SHOWN_LINES = 40
METRICS = ["cases", "failed", "dino", "clip", "iou", "psnr", "ssim", "lpips", "fid", "seconds"]


def steps(out: Path, examples: Path | None, flags: list[str]) -> dict[str, list[object]]:
    """The arguments for Python. `flags` go to the engine."""
    given = out / "examples"
    score = ["blobsmith", "bench", "run", "--engine", "blobctrl", "--preset", "examples", *flags]
    plan: dict[str, list[object]] = {
        "Machine": ["blobsmith", "doctor"],
        "Tests": ["pytest", "-q", "-rs", "tests/blobctrl", "--basetemp", out / "tests"],
    }
    if examples:
        if not given.exists():
            plan["Preparing the examples"] = ["measurements.bench_examples", examples, given]
        plan["Examples"] = [
            *score,
            given / "cases",
            "--results",
            given / "authors",
            "-o",
            out / "scores",
        ]
    return plan | {"Speed": ["measurements.blobctrl", "--only", "time"]}


def run(name: str, arguments: list[object], out: Path) -> tuple[bool, str]:
    """Whether it passed, and its part of the report. One step's failure stops no other."""
    command, log = ["-m", *map(str, arguments)], out / f"{name.lower().replace(' ', '-')}.log"
    print(f"{name}: see {log}", flush=True)
    start, environment = time.monotonic(), {"BLOBSMITH_RELEASED_WEIGHTS": "1", **os.environ}
    with log.open("wb") as file:
        done = subprocess.run([sys.executable, *command], stdout=file, stderr=file, env=environment)
    tail = log.read_text(errors="replace").splitlines()[-SHOWN_LINES:]
    verdict = f"{'FAILED' if done.returncode else 'passed'} in {time.monotonic() - start:.0f} s"
    lines = [
        f"## {name}: {verdict}",
        "",
        "```",
        f"$ python {shlex.join(command)}",
        *tail,
        "```",
        "",
    ]
    return not done.returncode, "\n".join(lines)


def metrics(scores: Path) -> str:
    if not (scores / "report.json").exists():
        return "## Metrics: not run\n\nThey need `--examples`, and a model that loads.\n"
    methods = json.loads((scores / "report.json").read_bytes())["methods"]
    rows = [["Method", *METRICS], ["---"] * (1 + len(METRICS))]
    for name, method in methods.items():
        figures = (method["overall"].get(key, "") for key in METRICS)
        rows.append(
            [name, *(f"{one:.3g}" if isinstance(one, float) else str(one) for one in figures)]
        )
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return f"## Metrics\n\n{table}\n\nThe pictures are in [the full report](scores/report.html).\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the engine.")
    parser.add_argument("out", type=Path)
    parser.add_argument(
        "--examples", type=Path, help="the authors' five, as bench_examples reads them"
    )
    parser.add_argument("--without", nargs="+", default=[], choices=["Tests", "Speed"])
    asked, flags = parser.parse_known_args()
    asked.out.mkdir(parents=True, exist_ok=True)
    parts, passes = ["# BlobCtrl on this machine\n"], []
    for name, arguments in steps(asked.out, asked.examples, flags).items():
        if name in asked.without:
            parts.append(f"## {name}: not run\n")
        else:
            passed, part = run(name, arguments, asked.out)
            parts, passes = [*parts, part], [*passes, passed]
        report = "\n".join([*parts, metrics(asked.out / "scores")])
        (asked.out / "report.md").write_text(report, encoding="utf-8")
    print(f"Wrote {asked.out / 'report.md'}")
    raise SystemExit(not all(passes))
