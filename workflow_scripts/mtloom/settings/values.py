"""Settings as a step was given them, and whether those of an earlier call mean the same."""

from typing import Any, NamedTuple, Self


class Values(NamedTuple):
    full: Any
    chosen: Any
    """The same, less the fields of groups that stand at their defaults."""

    @classmethod
    def of(cls, settings: Any) -> Self:
        """`settings` may hold groups of settings at any depth."""
        from pydantic import TypeAdapter

        dump = TypeAdapter[Any](Any).dump_python
        return cls(dump(settings, mode="json"), dump(settings, mode="json", exclude_defaults=True))

    def agree_with(self, recorded: Any) -> bool:
        """A setting that did not exist then makes no difference while it is at its default."""
        return _within(self.chosen, recorded) and _within(recorded, self.full)


def _within(part: Any, whole: Any) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and _within(value, whole[key]) for key, value in part.items())
    if isinstance(part, list) and isinstance(whole, list):
        return len(part) == len(whole) and all(map(_within, part, whole, strict=True))
    return bool(part == whole)
