"""`mtloom translate` and `export`, and the options of all commands that run a model."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import click

from mtloom.cli.filters import answer_lines
from mtloom.cli.options import FILE, FOLDER, encoding_option
from mtloom.cores import reuse_freed_memory

# Enough to sort by length with little padding, and little enough to stream any file.
LINES_AT_ONCE = 200_000
PRECISIONS = ("fp32", "bf16", "fp16")
EXPORTED_PRECISIONS = (*PRECISIONS, "int8")


def device_options(
    command: Callable[..., None], precisions: Sequence[str] = PRECISIONS
) -> Callable[..., None]:
    for decorate in (
        click.option(
            "--precision",
            type=click.Choice(["auto", *precisions]),
            default="auto",
            help="By default, the half precision that the hardware has natively.",
        ),
        click.option(
            "--device",
            type=click.Choice(["auto", "cpu", "cuda"]),
            default="auto",
            help="By default, a GPU if there is one.",
        ),
    ):
        command = decorate(command)
    return command


def model_options(
    command: Callable[..., None], precisions: Sequence[str] = PRECISIONS
) -> Callable[..., None]:
    command = device_options(command, precisions)
    for decorate in (
        encoding_option,
        click.option("-i", "--input", "file", type=FILE, default="-", help="Read this file."),
        click.argument("models", metavar="MODEL...", type=FOLDER, nargs=-1, required=True),
    ):
        command = decorate(command)
    return command


@click.command()
@partial(model_options, precisions=EXPORTED_PRECISIONS)
@click.option("--beam", type=click.IntRange(1, 64), help="By default, the model's own.")
@click.option("--length-penalty", type=click.FloatRange(0, 10), help="By default, the model's own.")
@click.option(
    "--match-weight",
    type=click.FloatRange(0, 10),
    help="How strongly to follow similar training pairs. By default, the model's own.",
)
@click.option(
    "--nbest",
    type=click.IntRange(1, 64),
    help="Print up to this many translations of a line, each as: line number, score, text.",
)
@click.option(
    "--mbr/--no-mbr",
    default=None,
    help="Choose by minimum Bayes risk with chrF. By default, the model's own.",
)
@click.option("--judge", type=FOLDER, help="Let this QE model choose among the hypotheses.")
@click.option("--split/--no-split", default=True, help="Translate a line's sentences apart.")
@click.option(
    "--protect/--no-protect",
    default=True,
    help="Make sure that placeholders, tags, addresses and emoji are kept.",
)
def translate(
    models: tuple[Path, ...],
    file: Path,
    encoding: str,
    beam: int | None,
    length_penalty: float | None,
    match_weight: float | None,
    nbest: int | None,
    mbr: bool | None,
    judge: Path | None,
    **options: Any,
) -> None:
    """Translate raw text, one line out for each line in. Several models are an ensemble."""
    from mtloom import Translator
    from mtloom.engine import count_changed_numbers

    if mbr and judge:
        raise click.UsageError("--mbr and --judge both choose the hypothesis. Give one of them.")
    reuse_freed_memory()
    translator = Translator(*models, **options)
    changes: dict[str, Any] = {"beam": beam, "length_penalty": length_penalty, "mbr": mbr}
    changes["match_weight"] = match_weight
    changes = {name: value for name, value in changes.items() if value is not None}
    changes |= {"sample_from": None} if beam else {"beam": max(nbest or 1, translator.search.beam)}
    translator.search = translator.search.model_copy(update=changes)
    if judge:
        from mtloom.qe.judging import open_judge

        precision = options["precision"].replace("int8", "auto")
        translator.judge = open_judge(judge, translator, options["device"], precision)
    numbers = count(1)

    def listed(lines: list[str]) -> Iterator[str]:
        lists = translator.nbest(lines, nbest or 1)
        count_changed_numbers(lines, [hypotheses[0].text for hypotheses in lists])
        for hypotheses, number in zip(lists, numbers, strict=False):
            yield from (f"{number}\t{score:.4f}\t{text}" for text, score in hypotheses)

    answer_lines(listed if nbest else translator.translate, file, encoding, LINES_AT_ONCE)


@click.command()
@click.argument("model", type=FOLDER)
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--format", type=click.Choice(["ctranslate2"]), required=True, expose_value=False)
@click.option(
    "--precision",
    type=click.Choice(EXPORTED_PRECISIONS),
    default="fp32",
    show_default=True,
    help="Of the stored weights. `translate` uses it unless it is given another.",
)
@click.option("--no-matches", is_flag=True, help="Export a model without its fuzzy matches.")
def export(model: Path, out: Path, precision: str, no_matches: bool) -> None:
    """Write the Transformer MODEL as the folder OUT, which `translate` and CTranslate2 can run."""
    from mtloom.nmt.exported.export import export_model

    export_model(model, out, precision, matches=not no_matches)


COMMANDS = [translate, export]
