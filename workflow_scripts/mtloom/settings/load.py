"""Merging a user's settings into their preset, and saying what is wrong with them."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from mtloom.errors import UserError
from mtloom.settings.base import Section
from mtloom.settings.root import Settings

PRESETS = ("sample", "small", "paper")
STAGES = ("reverse", "bt", "ft_kd", "ft", "best_bt", "best_ft", "student_training", "pretrained")


def load_settings(config: Mapping[str, Any]) -> Settings:
    given = merge({}, config)
    preset = given.pop("preset", None) or (
        "sample" if given.get("data", "sample") == "sample" else "paper"
    )
    if preset not in PRESETS:
        raise UserError(f"preset: there is no `{preset}`. Choose from {', '.join(PRESETS)}.")
    merged = merge(merge(_read_preset("paper"), _read_preset(preset)), given)
    nmt = merged["nmt"]
    if isinstance(nmt, dict) and isinstance(nmt["training"], dict):
        nmt |= {s: nmt["training"] | nmt[s] for s in STAGES if isinstance(nmt[s], dict)}
    try:
        return Settings.model_validate(merged | {"preset": preset})
    except ValidationError as error:
        # A fault in nmt.training shows again in each stage that took the value from it.
        problems: dict[tuple[Any, ...], str] = {}
        for problem in error.errors():
            problems.setdefault((problem["loc"][-1], str(problem["input"])), _describe(problem))
        raise UserError("The settings are wrong.\n  " + "\n  ".join(problems.values())) from None


def setting_names(section: type[Section] = Settings, prefix: str = "") -> Iterator[str]:
    """The dotted name of every setting and group."""
    for name, field in section.model_fields.items():
        yield prefix + name
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from setting_names(field.annotation, f"{prefix}{name}.")


def _read_preset(name: str) -> dict[str, Any]:
    return yaml.safe_load((Path(__file__).parent / "presets" / f"{name}.yaml").read_bytes())


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        below = merged.get(key)
        if isinstance(value, Mapping):
            merged[key] = merge(below if isinstance(below, Mapping) else {}, value)
        elif value in ("null", "None"):  # after --config, these arrive as text
            merged[key] = None
        elif value is not None or not isinstance(below, Mapping):  # an empty group changes nothing
            merged[key] = value
    return merged


def _describe(problem: ErrorDetails) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        group, _, key = name.rpartition(".")
        names = list(setting_names())
        siblings = [n.rpartition(".")[2] for n in names if n.rpartition(".")[0] == group]
        if close := get_close_matches(key, siblings, n=1, cutoff=0.7):
            nearest = f"{group}.{close[0]}".lstrip(".")
        else:
            misplaced = [n for n in names if n.rpartition(".")[2] == key]
            nearest = get_close_matches(name, misplaced or names, n=1, cutoff=0)[0]
        return f"{name}: there is no such setting. Did you mean {nearest}?"
    return f"{name}: {problem['msg'].removeprefix('Value error, ')}."
