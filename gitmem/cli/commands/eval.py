"""`eval`: scoring search."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem.agent.evaluate import MEASURES, Evaluation, evaluate
from gitmem.cli.commands.search import mode_option
from gitmem.cli.output import counted, join, style
from gitmem.cli.run import json_option, run
from gitmem.errors import LociError, UsageError

if TYPE_CHECKING:
    from gitmem.search.search import Mode


@click.command("eval")
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--floor",
    "floors",
    multiple=True,
    metavar="MEASURE=N",
    help=f"Exit with 1 if the measure is below N. Measures: {', '.join(MEASURES)}.",
)
@mode_option
@json_option
def eval_command(file: Path, floors: tuple[str, ...], mode: "Mode", as_json: bool) -> None:
    """Score search on your own questions.

    FILE has one JSON object a line: a "query", and the right answers as a list of "memories",
    "sessions", "commits" or "files". An empty list means that the right answer is none.
    """
    least = dict(map(_floor, floors))
    result = run(
        lambda workspace: evaluate(workspace, file, mode=mode, floors=least), as_json, _lines
    )
    if result.below_floor:
        misses = (f"{m} is {getattr(result, m):g}, below {least[m]:g}" for m in result.below_floor)
        raise LociError("; ".join(misses))


def _floor(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    if name not in MEASURES or not value.replace(".", "", 1).isdecimal() or float(value) > 1:
        hint = f"give one of {', '.join(MEASURES)} and a number from 0 to 1, as in mrr=0.7"
        raise UsageError(f"not a floor: {text}", hint)
    return name, float(value)


def _lines(result: Evaluation) -> Iterator[str]:
    for outcome in result.questions:
        if outcome.answerable and outcome.rank is None:
            yield join(style("missed       ", fg="red"), " ".join(outcome.query.split()))
        elif not outcome.answerable and not outcome.abstained:
            yield join(style("answered     ", fg="red"), " ".join(outcome.query.split()))
    for name in MEASURES:
        if (value := getattr(result, name)) is not None:
            yield f"{name:<13}{value:.3f}"
    asked = counted(len(result.questions), "question")
    yield f"latency      median {result.median_ms} ms, slowest {result.slowest_ms} ms, over {asked}"
