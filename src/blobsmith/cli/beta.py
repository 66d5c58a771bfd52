"""The `beta` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from blobsmith.cli.reporting import report_progress, say
from blobsmith.errors import require_extra

app = Typer(help="Beta diffusion, for data that lives in a range.")


@app.command()
def reproduce(
    toy: Annotated[str, Argument(metavar="TOY", help="toy1 or toy2.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder. A run in it is resumed.")],
    method: Annotated[
        list[str] | None,
        Option(help="gauss, elbo and klub by default; also klub-conditional and klub-marginal."),
    ] = None,
    iterations: Annotated[int, Option(min=1, max=10**9, help="Training steps.")] = 400_000,
    samples: Annotated[int, Option(min=1, max=10**7, help="For the final figures.")] = 100_000,
    seed: int = 0,
) -> None:
    """Run one of the paper's toy experiments, with its settings."""
    for module in ("accelerate", "matplotlib", "tensorboard"):
        require_extra("beta", module, "beta reproduce")
    from blobsmith.bounded.toys.reproduce import reproduce

    methods = list(dict.fromkeys(method or ("gauss", "elbo", "klub")))
    with report_progress() as progress:
        results = reproduce(
            toy,
            methods,
            output,
            iterations=iterations,
            samples=samples,
            seed=seed,
            progress=progress,
        )
    print(f"{'method':18}{'W1':>8}{'JSD':>8}{'Hellinger':>11}")
    for name, final in results.items():
        print(f"{name:18}{final['W1']:8.4f}{final['JSD']:8.3f}{final['Hellinger']:11.3f}")
    say(f"Wrote results.json and two plots to {output}")
