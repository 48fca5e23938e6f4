"""`mtloom import-fairseq`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from mtloom.cli.options import FILE, FOLDER
from mtloom.text.units import UNITS

UNIT = click.Choice(["pretokenized", *UNITS])


def side_options(side: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    lang = click.option(f"--{side}-lang", help="Its language, if the dictionary's name is not it.")
    unit = click.option(
        f"--{side}-unit",
        type=UNIT,
        default="pretokenized",
        show_default=True,
        help=f"The unit of `mtloom segment` that split the {side} side.",
    )
    codes = click.option(f"--{side}-codes", type=FILE, help="Its merges, for the unit bpe.")
    return lambda command: unit(codes(lang(command)))


@click.command("import-fairseq")
@click.argument("checkpoint", type=FILE)
@click.argument("data_bin", type=FOLDER)
@click.argument("out", type=click.Path(path_type=Path))
@side_options("source")
@side_options("target")
def import_fairseq(checkpoint: Path, data_bin: Path, out: Path, **options: Any) -> None:
    """Make the model folder OUT from a fairseq CHECKPOINT and the dictionaries in DATA_BIN.

    By default the model reads text that is already split as its training text was.
    """
    from mtloom.nmt.fairseq.importing import Side, import_checkpoint

    source, target = (
        Side(options[f"{side}_lang"], options[f"{side}_unit"], options[f"{side}_codes"])
        for side in ("source", "target")
    )
    import_checkpoint(checkpoint, data_bin, out, source, target)


COMMANDS = [import_fairseq]
