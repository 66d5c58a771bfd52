"""How long `blobsmith --help` takes, beside pip's help and a bare interpreter."""

import statistics
import subprocess
import sys
import timeit
from functools import partial

COMMANDS = ("-m blobsmith --help", "-m pip --help", "-c pass")
RUNS = 15


def main() -> None:
    print(f"| Command | Median seconds of {RUNS} |\n|---|---|")
    for command in COMMANDS:
        run = partial(
            subprocess.run, [sys.executable, *command.split()], capture_output=True, check=True
        )
        seconds = statistics.median(timeit.repeat(run, number=1, repeat=RUNS))
        print(f"| `python {command}` | {seconds:.2f} |")


if __name__ == "__main__":
    main()
