"""`mtloom check`."""

import logging
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from mtloom.cli.options import FOLDER, encoding_option
from mtloom.errors import UserError

if TYPE_CHECKING:
    from mtloom.corpus.audit import Holding

SHOWN_CHARACTERS = 80


@click.command()
@click.argument("root", metavar="DIR", type=FOLDER)
@encoding_option
def check(root: Path, encoding: str) -> None:
    """Show what a data folder holds, which targets it allows, and what is wrong.

    In an experiment folder, the settings of its config.yaml are checked with it.
    The exit status is 1 if there is an error.
    """
    from mtloom.corpus.audit import audit_folder
    from mtloom.corpus.data_folder import DataFolder
    from mtloom.progress import log
    from mtloom.recipes.graph import Graph
    from mtloom.workflow.data import columns_of
    from mtloom.workflow.home import experiment_settings
    from mtloom.workflow.preflight import refusals
    from mtloom.workflow.targets import possible_targets

    log.setLevel(logging.WARNING)  # the audit says once what each reading would say again
    settings = experiment_settings(Path())
    is_given = (
        click.get_current_context().get_parameter_source("encoding") != ParameterSource.DEFAULT
    )
    encoding = encoding if is_given else settings.encoding
    folder = DataFolder(root, encoding, columns=columns_of(settings.columns))
    audit = audit_folder(folder)
    for part, error in refusals(folder, settings, audit.broken):
        audit.broken.add(part)
        audit.errors.append(error)
    graph = Graph(settings, folder, Path(), audit.broken)
    try:
        graph.check()
        audit.warnings += graph.notices()
    except UserError as error:
        audit.errors.append(str(error))
    targets = list(possible_targets(graph))
    audit.errors += dict.fromkeys(each.needs for each in targets if each.stops_default_run)
    sections = {
        "Sets": [
            line for each in sorted(audit.holdings, key=lambda x: x.name) for line in _shown(each)
        ],
        "Targets that the data allows": [each.pattern for each in targets if not each.needs],
        "Targets that need more": [f"{it.pattern}: {it.needs}" for it in targets if it.needs],
        "Warnings": audit.warnings,
        "Errors": audit.errors,
    }
    for heading, lines in sections.items():
        if lines:
            click.echo("\n  ".join([heading, *lines]) + "\n")
    click.echo(f"Errors: {len(audit.errors)}. Warnings: {len(audit.warnings)}.")
    sys.exit(1 if audit.errors else 0)


def _shown(holding: Holding) -> Iterator[str]:
    remarks = f"  ({holding.remarks})" if holding.remarks else ""
    yield f"{holding.size:>10,}  {holding.name}{remarks}"
    for column, value in holding.first.items():
        # Unprintable characters are escaped, so that a file cannot steer the terminal.
        text = "".join(x if x.isprintable() else ascii(x)[1:-1] for x in str(value))
        cut = "…" * (len(text) > SHOWN_CHARACTERS)
        yield f"{'':14}{column}: {text[:SHOWN_CHARACTERS]}{cut}"


COMMANDS = [check]
