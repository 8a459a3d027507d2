"""`eval`: scoring search and `context`."""

from collections.abc import Iterator
from pathlib import Path

import click

from gitmem.agent.evaluate import MEASURES, Evaluation, evaluate
from gitmem.cli.commands.search import mode_option
from gitmem.cli.options import Reporting
from gitmem.cli.output import counted, join, style
from gitmem.cli.run import run
from gitmem.errors import LociError, UsageError
from gitmem.search.search import Mode

_LATENCY = "p95_ms"


@click.command("eval", cls=Reporting)
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--floor",
    "floors",
    multiple=True,
    metavar="MEASURE=N",
    help=f"Exit with 1 if the measure is below N. Measures: {', '.join(MEASURES)}. "
    f"With {_LATENCY}=N, exit with 1 if the latency is above N.",
)
@click.option(
    "-k", type=click.IntRange(1, 100), default=5, metavar="K", help="Places for precision (5)."
)
@mode_option
def eval_command(file: Path, floors: tuple[str, ...], k: int, mode: Mode) -> None:
    """Score search and `context` on your own questions.

    FILE has one JSON object a line: a "query", and the right answers as a list of "memories",
    "sessions", "commits" or "files". An empty list means that the right answer is none.

    A line may instead give a "target", and as "mentions" the words that its reason must hold.
    """
    least = dict(map(_floor, floors))
    result = run(lambda workspace: evaluate(workspace, file, mode=mode, k=k), _lines)
    misses = []
    for name, floor in least.items():
        if (value := getattr(result, name)) is None:
            raise UsageError(f"{name} has a floor, but the file has no {MEASURES[name]}")
        if value > floor if name == _LATENCY else value < floor:
            misses.append(f"{name} is {value:g}, {'above' if value > floor else 'below'} {floor:g}")
    if misses:
        raise LociError("; ".join(misses))


def _floor(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    is_number = value.replace(".", "", 1).isdecimal()
    if not is_number or not (name == _LATENCY or (name in MEASURES and float(value) <= 1)):
        hint = (
            f"give one of {', '.join(MEASURES)} and a number from 0 to 1, as in mrr=0.7;"
            f" or {_LATENCY} and milliseconds"
        )
        raise UsageError(f"not a floor: {text}", hint)
    return name, float(value)


def _lines(result: Evaluation) -> Iterator[str]:
    for outcome in result.questions:
        if outcome.failure:
            label = style(f"{outcome.failure:<13}", fg="red")
            lacks = f"  (lacks {', '.join(outcome.missed)})" if outcome.missed else ""
            yield join(label, " ".join(outcome.asked.split()), lacks and style(lacks, dim=True))
    for name in MEASURES:
        if (value := getattr(result, name)) is not None:
            yield f"{name.replace('_at_k', f'@{result.k}'):<13}{value:.3f}"
    times = f"median {result.median_ms} ms, p95 {result.p95_ms} ms, slowest {result.slowest_ms} ms"
    asked = counted(len(result.questions), "question")
    yield f"latency      {times}, over {asked}"
