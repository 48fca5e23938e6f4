"""Running a step: find its folder, do what is left to do, and publish the outputs."""

import inspect
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

from mtloom.cores import reuse_freed_memory
from mtloom.errors import UserError
from mtloom.files import read_json, remove, write_json
from mtloom.locks import holding
from mtloom.progress import log
from mtloom.steps.call import WATCHED, Call
from mtloom.steps.code import code_of
from mtloom.steps.curves import with_curves
from mtloom.steps.forcing import forced_at
from mtloom.steps.gpus import claim_gpus
from mtloom.steps.job_log import ALREADY_DONE
from mtloom.steps.publish import publish
from mtloom.steps.spoilage import marks
from mtloom.steps.state import (
    RECORD,
    STATE,
    current_folder,
    discard,
    read_record,
    set_current_folder,
)
from mtloom.steps.store import seal


def run_step(call: Call, outputs: dict[str, str], machine: dict[str, Any]) -> None:
    """`machine` has what decides no result: `name`, `compute`, `gpus`, `local`, `arguments`."""
    paths = list(outputs.values())
    with (
        # Jobs with the same work choose their folder in turn, so the second finds it done.
        holding(call.first_folder(call.step, call.settings.full).with_suffix(".any")),
        holding(folder := call.folder(current_folder(paths), outputs)),
    ):
        set_current_folder(paths, folder)
        if (record := read_record(folder)) and record["finished"]:
            log.info(ALREADY_DONE)
        else:
            _finish(call, folder, list(outputs), machine)
        # A job can outlive its Snakemake, and the next one may have other settings.
        if current_folder(paths) != folder:
            log.info("A later run has taken over these outputs. The work is kept.")
            return
        for name, path in outputs.items():
            publish(folder / "outputs" / name, Path(path))
        set_current_folder(paths, folder, marks=marks(paths))


def _finish(call: Call, folder: Path, outputs: list[str], machine: dict[str, Any]) -> None:
    _begin(call, folder)
    gpus = machine["gpus"] if machine["compute"]["device"] == "auto" else 0
    shares_gpus = gpus and machine["local"]
    with claim_gpus(gpus, machine["compute"]["jobs_per_gpu"]) if shares_gpus else nullcontext():
        started = time.monotonic()
        try:
            _perform(call, folder, outputs, machine)
        finally:
            seconds = time.monotonic() - started
            record = read_json(folder / RECORD)
            record["seconds"] += seconds
            record["gpu_seconds"] += seconds * gpus
            write_json(folder / RECORD, record)

    if call.read_contents() != call.contents:
        discard(folder)
        raise UserError("An input changed while this step was reading it. Run the command again.")
    seal(folder)
    write_json(folder / RECORD, record | {"finished": True})
    remove(folder / "scratch")


def _begin(call: Call, folder: Path) -> None:
    from mtloom.steps.versions import versions_of

    record = read_record(folder) or {
        "step": call.step,
        "settings": call.settings.full,
        "code": call.code,
        "afresh": forced_at(call.name),
        "began": time.time(),
        "finished": False,
        "seconds": 0,
        "gpu_seconds": 0,
        "memories": [],
    }
    # A resumed step may have been begun under other versions.
    versions = [*record.get("versions", ()), *versions_of(code_of(call.step).libraries)]
    record |= {"versions": list(dict.fromkeys(versions)), "forced": forced_at(call.name)}
    write_json(folder / RECORD, record)
    remove(folder / "outputs")
    for name in ("outputs", "scratch"):
        (folder / name).mkdir(exist_ok=True)


def _perform(call: Call, folder: Path, outputs: list[str], machine: dict[str, Any]) -> None:
    module, _, name = call.step.partition(":")
    function = getattr(import_module(f"mtloom.{module}"), name)
    arguments = call.settings.full | machine["arguments"]
    for key, files in call.inputs.items():
        argument, _, entry = key.partition("/")
        if entry:
            arguments.setdefault(argument, {})[entry] = files
        elif argument != WATCHED:
            arguments[argument] = files
    arguments = _typed(function, arguments)
    destinations = {name: folder / "outputs" / name for name in outputs}
    if "job" not in inspect.signature(function).parameters:
        function(**arguments, **destinations)
        return

    from mtloom.job import Job
    from mtloom.memories import Memories
    from mtloom.settings.training import Compute
    from mtloom.steps.ranks import run_ranks

    reuse_freed_memory()
    memories = Memories(
        STATE / "memories",
        code=None if call.keep_after_code_change else call.code,
        afresh=read_json(folder / RECORD).get("afresh"),
        record=folder / RECORD,
    )
    job = Job(folder / "scratch", Compute(**machine["compute"]), machine["gpus"], memories=memories)
    if job.compute.tensorboard:
        # Other settings give another folder, and so a curve beside the earlier one.
        curves = Path("logs/tensorboard", machine["name"], folder.name.rpartition("-")[2])
        function = partial(with_curves, function, curves)
    run_ranks(function, arguments, destinations, job)


def _typed(function: Callable[..., None], arguments: dict[str, Any]) -> dict[str, Any]:
    """Turn values from JSON into the types that the function is annotated with."""
    from pydantic import TypeAdapter

    types = get_type_hints(function)
    return {key: TypeAdapter(types[key]).validate_python(value) for key, value in arguments.items()}
