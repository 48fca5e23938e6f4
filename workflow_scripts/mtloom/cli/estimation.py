"""`mtloom estimate` and `mtloom evaluate`."""

import json
import sys
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mtloom.cli.models import device_options, model_options
from mtloom.cli.options import FILE, FOLDER, encoding_option
from mtloom.cores import reuse_freed_memory
from mtloom.errors import UserError
from mtloom.text.languages import Language, language

if TYPE_CHECKING:
    from mtloom import Estimate, QualityEstimator


def estimator_options(command: Callable[..., None]) -> Callable[..., None]:
    for decorate in (
        click.option("--guard/--no-guard", default=True, help="Give gross errors a bad score."),
        click.option(
            "--key-variable", default="MTLOOM_API_KEY", show_default=True, help="Holds its key."
        ),
        click.option("--ask-again", is_flag=True, help="Do not use its remembered replies."),
        click.option("--service", metavar="URL", help="Allow the model's own pseudo-PE service."),
    ):
        command = decorate(command)
    return command


@click.command()
@model_options
@click.option("--spread", is_flag=True, help="Add a column: the members' standard deviation.")
@click.option("--words", is_flag=True, help="Add a column: the words that the model doubts.")
@click.option(
    "--threshold", type=float, help="Add a column: `pass` at this score or better, or `edit`."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["tsv", "csv", "jsonl"]),
    help="Print the whole table with the new columns.",
)
@estimator_options
def estimate(
    models: tuple[Path, ...],
    file: Path,
    encoding: str,
    spread: bool,
    words: bool,
    threshold: float | None,
    form: str | None,
    **how: Any,
) -> None:
    """Score a table with the columns src, mt and perhaps pseudo_pe: a line for each row."""
    from mtloom.formats.arriving_table import tables_to_score
    from mtloom.formats.scored_table import TableWriter

    tables = tables_to_score(file, encoding, _pair(models[0]))
    first = next(tables)  # a wrong header is refused before the models are loaded
    estimator = _estimator(models, how)
    if words and not estimator.marks_words:
        raise UserError("--words needs the model of a `best` row that was trained on post-edits.")
    columns: dict[str, Callable[[Estimate, str], Any]] = {"score": lambda x, _: round(x.score, 6)}
    if spread:
        columns["spread"] = lambda found, _: round(found.spread, 6)
    if words and not form:
        columns["words"] = lambda found, text: [text[a:b] for a, b in found.doubted]
    if threshold is not None:
        columns["decision"] = lambda x, _: "pass" if estimator.passes(x, threshold) else "edit"
    if form:
        columns["problem"] = lambda found, _: found.problem
        columns |= {"doubted": _spans} if estimator.marks_words else {}

    writer = TableWriter(form, sys.stdout) if form else None
    for table in chain([first], tables):
        estimates = iter(estimator.estimate_rows([row for row in table.records if row]))
        added = []
        for row in table.records:
            found = next(estimates) if row else None
            added.append(
                [cell(found, row["mt"]) if row and found else None for cell in columns.values()]
            )
        if writer:
            rows = ([*own, *new] for own, new in zip(table.rows, added, strict=True))
            writer.write([*table.header, *columns], rows)
        else:
            for cells in added:
                print("" if cells[0] is None else "\t".join(map(_plain, cells)))
        sys.stdout.flush()


@click.command()
@click.argument("models", metavar="MODEL...", type=FOLDER, nargs=-1, required=True)
@click.argument("table", type=FILE)
@click.option("--label", help="The column of labels, if there are several.")
@click.option(
    "--unit",
    type=click.Choice(["auto", "word", "char"]),
    default="auto",
    help="Of the HTER of rows that have only a post-edit.",
)
@click.option("--seed", default=1, show_default=True, help="The seed of the bootstrap interval.")
@encoding_option
@device_options
@estimator_options
def evaluate(
    models: tuple[Path, ...],
    table: Path,
    label: str | None,
    unit: Any,
    seed: int,
    encoding: str,
    **how: Any,
) -> None:
    """Print how well QE models agree with the labels or post-edits of TABLE, as a TSV."""
    from mtloom.corpus.qe_sets import QeTableSet
    from mtloom.scoring.sheet import tsv

    named = {"label": (label,)} if label else {}
    rows = QeTableSet("test", {"table": table}, _pair(models[0]), encoding, named).placed_records()

    from mtloom.qe import evaluation

    click.echo("\n".join(tsv([evaluation.evaluate(_estimator(models, how), rows, unit, seed)])))


def _pair(model: Path) -> tuple[Language, Language]:
    from mtloom.model_folder import read_manifest

    manifest = read_manifest(model, "estimation", verify=False)
    return language(manifest["src"]), language(manifest["tgt"])


def _estimator(models: tuple[Path, ...], how: dict[str, Any]) -> QualityEstimator:
    from mtloom import QualityEstimator

    reuse_freed_memory()
    return QualityEstimator(*models, **how)


def _spans(found: Estimate, translation: str) -> list[dict[str, Any]]:
    return [
        {"start": start, "end": end, "text": translation[start:end], "probability": round(p, 4)}
        for (start, end), p in zip(found.doubted, found.probabilities, strict=True)
    ]


def _plain(value: Any) -> str:
    """As JSON, words stay one cell of text, whatever they hold."""
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return f"{value:.6f}" if isinstance(value, float) else str(value)


COMMANDS = [estimate, evaluate]
