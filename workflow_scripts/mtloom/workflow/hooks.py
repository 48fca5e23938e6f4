"""Before a run, its start and its end. `sys.exit` lets Snakemake unlock, and has the last word."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile

from mtloom.errors import UserError
from mtloom.settings.root import Settings
from mtloom.steps.ending import ending_file, read_ending
from mtloom.steps.forcing import force
from mtloom.steps.spoilage import spoilt_outputs
from mtloom.workflow.data import Data
from mtloom.workflow.machine import Machine
from mtloom.workflow.origin import Origin, refuse_forgetful_run
from mtloom.workflow.steps import Steps

CRASHED = "The job crashed; or it was killed, as when memory runs out."
LAST_LINES = 8


def before_planning(workflow: Any, settings: Settings) -> None:
    if not workflow.is_main_process or "--unlock" in sys.argv:
        return
    if settings.compute.tensorboard and not find_spec("tensorboard"):
        raise UserError("compute.tensorboard needs TensorBoard. Run `pip install tensorboard`.")
    for terminal in _terminals(workflow):
        terminal.workflow = workflow
    refuse_forgetful_run(_origin(workflow, settings), workflow.config_settings.overwrite_config)
    for path in spoilt_outputs(drop=not workflow.output_settings.dryrun):
        print(f"mtloom: {path} was changed or damaged. A run restores it.", file=sys.stderr)


def start(workflow: Any, machine: Machine, steps: Steps, data: Data) -> None:
    try:
        machine.refuse_unfit_run(preset_was_named=bool(workflow.config.get("preset")))
    except UserError as error:
        sys.exit(f"mtloom: {error}")
    if set(workflow.dag_settings.targets) != {"downloads"}:
        _origin(workflow, steps.settings).write()
    data.remember_checks()
    jobs = list(workflow.dag.needrun_jobs())
    for job in jobs:
        ending_file(job.output).unlink(missing_ok=True)
    forced = (job for job in jobs if "work" in dict(job.params) and _is_forced(workflow, job))
    force(steps.call(job.params.work, job.input).name for job in forced)
    for terminal in _terminals(workflow):
        terminal.begin()


def _terminals(workflow: Any) -> list[Any]:
    """That of our logger plugin, unless Snakemake writes its own output."""
    handlers = workflow.logger_manager.get_log_handlers()
    return [handler.terminal for handler in handlers if getattr(handler, "terminal", None)]


def _origin(workflow: Any, settings: Settings) -> Origin:
    typed = workflow.config_settings.configfiles
    files = [load_configfile(path) for path in workflow.configfiles if path not in typed]
    in_files = {key: value for each in files for key, value in each.items()}
    return Origin.of(settings, workflow.config, in_files, Path(workflow.workdir_init))


def _is_forced(workflow: Any, job: Any) -> bool:
    """Named by --forcerun or --force. Snakemake's own mark is also on interrupted jobs."""
    asked = workflow.dag_settings
    named = {*asked.forcerun, *(asked.targets if asked.forcetargets else ())}
    return job.rule.name in named or not {Path(x).absolute() for x in named}.isdisjoint(
        Path(x).absolute() for x in job.output
    )


def explain_failure(workflow: Any) -> None:
    """End with what went wrong, which Snakemake has buried under the failed commands."""
    logs_by_message: dict[str, list[str]] = {}
    for job in workflow.scheduler.failed:
        if ending := read_ending(job.output):
            message = ending.message or CRASHED + _last_words(job.log)
            logs_by_message.setdefault(message, []).extend(job.log)
    if logs_by_message:
        sys.exit(
            "\n".join(
                f"\nFailed: {', '.join(sorted(logs))}\nmtloom: {message}"
                for message, logs in sorted(logs_by_message.items())
            )
        )


def _last_words(logs: list[str]) -> str:
    texts = (path.read_text(errors="replace") for path in map(Path, logs) if path.is_file())
    lines = "".join(texts).splitlines()[-LAST_LINES:]
    return "\n    ".join([" Its log ends:", *lines]) if lines else ""
