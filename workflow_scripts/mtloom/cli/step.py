"""`mtloom step`: what every rule runs."""

import json
from pathlib import Path

import click

from mtloom.errors import UserError
from mtloom.progress import log


@click.command(hidden=True)
@click.argument("work")
@click.argument("placement")
@click.argument("log_file", type=click.Path(path_type=Path))
def step(work: str, placement: str, log_file: Path) -> None:
    """Run one fingerprinted step. WORK and PLACEMENT are JSON, written by its rule."""
    from mtloom.steps.call import Call
    from mtloom.steps.ending import noting_ending
    from mtloom.steps.job_log import job_name, open_log
    from mtloom.steps.run import run_step

    what, where = json.loads(work), json.loads(placement)
    open_log(log_file)
    call = Call.of(what, where["inputs"], where["keep_after_code_change"])
    try:
        with noting_ending(where["outputs"].values()):
            run_step(call, where["outputs"], where["machine"] | {"name": job_name(log_file)})
    except UserError:
        raise
    except Exception:
        log.exception("The step failed.")
        raise SystemExit(1) from None


COMMANDS = [step]
