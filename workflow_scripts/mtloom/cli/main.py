"""The entry point. Each module of this package lists its commands in `COMMANDS`."""

import gc
import logging
import pkgutil
import sys
from importlib import import_module

import click

from mtloom import cli
from mtloom.errors import UserError
from mtloom.progress import log


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mtloom")
def mtloom() -> None:
    """Quality estimation and translation, from raw text to result tables."""
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False


for module in pkgutil.iter_modules(cli.__path__):
    if module.name != "main":
        for command in getattr(import_module(f"mtloom.cli.{module.name}"), "COMMANDS", ()):
            mtloom.add_command(command)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
    # Collecting garbage while torch loads, and again at exit, is a third of a short command.
    gc.set_threshold(500_000)
    try:
        mtloom(prog_name="mtloom")
    except UserError as error:
        log.error("mtloom: %s", error)
        sys.exit(1)
    finally:
        if "triton" not in sys.modules:  # it would list its objects as leaks
            gc.freeze()
