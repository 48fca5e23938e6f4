"""fairseq's checkpoint files. They are pickles, and are read without running what they name."""

import pickle
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch

from mtloom.errors import UserError
from mtloom.files import atomic

# fairseq 0.12.3 saves these among the weights, and never initialises or reads them.
UNINITIALISED = (".conv.conv_bias", ".embed_positions._float_tensor")
# Beside tensors, plain values and `Namespace`, a checkpoint may hold these. None is imported.
_STOOD_IN_FOR = [
    *(
        f"fairseq.{module}.{kind}Meter"
        for module in ("meters", "logging.meters")
        for kind in ("Average", "Time", "Stopwatch")
    ),
    *(
        f"numpy.{core}.multiarray.{name}"
        for core in ("core", "_core")
        for name in ("scalar", "_reconstruct")
    ),
    *("numpy.dtype", "numpy.ndarray", "typing.Any", "collections.defaultdict"),
    *("builtins.dict", "builtins.list", "builtins.int", "builtins.str"),
    *("omegaconf.dictconfig.DictConfig", "omegaconf.listconfig.ListConfig"),
    *("omegaconf.base.ContainerMetadata", "omegaconf.base.Metadata", "omegaconf.nodes.AnyNode"),
]


class _StandIn:
    """Takes any arguments and any state, and does nothing with them."""

    state: Any = None

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        self.state = state


def read_checkpoint(path: Path) -> dict[str, Any]:
    allowed: list[Any] = [Namespace, *((_StandIn, name) for name in _STOOD_IN_FOR)]
    try:
        with torch.serialization.safe_globals(allowed):
            # Mapping spares reading the optimiser's state. It refuses torch's format before 1.6.
            state = torch.load(path, "cpu", weights_only=True, mmap=True)
    except Exception as error:  # a damaged pickle raises almost anything
        if isinstance(error, pickle.UnpicklingError) and (
            named := re.search(r"GLOBAL (\S+)", str(error))
        ):
            raise UserError(
                f"{path} holds {named[1]}, and loading that could run code. If you trust the "
                "file, load it where it was made and save only its `model`, `args` and `cfg`."
            ) from error
        raise UserError(
            f"{path} is damaged, or is not a fairseq checkpoint. If torch 1.5 or older wrote it, "
            "save it again with a newer torch (docs/fairseq.md)."
        ) from error
    has_options = isinstance(state, dict) and (state.get("cfg") or state.get("args"))
    if not has_options or not isinstance(state.get("model"), dict):
        raise UserError(
            f"{path} is not a fairseq checkpoint: it lacks `model`, or `cfg` or `args`."
        )
    return state


def options_of(state: dict[str, Any]) -> dict[str, Any]:
    """The model's and the task's options, flat and named as in the `args` of fairseq 0.10."""
    if not state.get("cfg"):
        return {"task": "translation"} | _plain(state["args"])
    groups = _plain(state["cfg"])
    task, model = (groups.get(name) or {} for name in ("task", "model"))
    options = {"task": task.get("_name"), "arch": model.get("_name")} | task | model
    for side in ("encoder", "decoder"):
        options |= {f"{side}_{name}": x for name, x in (options.pop(side, None) or {}).items()}
    return options


def _plain(value: Any) -> Any:
    """Namespaces and OmegaConf's containers as dictionaries and lists."""
    if isinstance(value, _StandIn) and isinstance(value.state, dict):
        return _plain(value.state.get("_content", value.state.get("_val")))
    if isinstance(value, Namespace):
        return _plain(vars(value))
    if isinstance(value, dict):
        return {name: _plain(x) for name, x in value.items()}
    return [_plain(x) for x in value] if isinstance(value, list) else value


def write_finished(path: Path, state: dict[str, Any]) -> None:
    """What fairseq needs to translate and to fine-tune, and nothing that varies between runs."""
    kept = {
        "cfg": state["cfg"],
        "model": {
            name: torch.zeros_like(x) if name.endswith(UNINITIALISED) else x
            for name, x in state["model"].items()
        },
        "optimizer_history": [state["optimizer_history"][-1] | {"lr_scheduler_state": {}}],
        "extra_state": {"train_iterator": state["extra_state"]["train_iterator"]},
    }
    # Given a path, torch would write the temporary name into the archive.
    with atomic(path) as partial, partial.open("wb") as file:
        torch.save(kept, file)
