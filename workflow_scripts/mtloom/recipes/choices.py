"""What `architecture`, `training`, `units` and `search` mean: settings by name, and overrides."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel

from mtloom.recipes.book import RecipeError, nearest, validated
from mtloom.settings.base import Section
from mtloom.settings.load import merge, setting_names
from mtloom.settings.root import Settings

Values = dict[str, Any]


class Choices:
    """One row's choices. A name is looked for in its task's settings, then from the top."""

    def __init__(self, settings: Settings, task: str, place: str) -> None:
        self.settings, self.task, self.place = settings, task, place

    def setting(self, key: str, name: str) -> Any:
        known = list(setting_names())
        dotted = next((x for x in (f"{self.task}.{name}", name) if x in known), None)
        if not dotted:
            own = [x.removeprefix(f"{self.task}.") for x in known]
            raise RecipeError(
                f"{self.place}.{key}: there is no setting `{name}`.{nearest(name, own)}"
            )
        found: Any = self.settings
        for part in dotted.split("."):
            found = getattr(found, part)
        return found

    def values(
        self, choice: Any, default: Any, named: Callable[[str], Any]
    ) -> Values | list[Values]:
        """A choice as plain values, or a list of them. `named` gives what a name stands for."""
        choice = default if choice is None else choice
        if isinstance(choice, str):
            return self.values(named(choice), default, named)
        if isinstance(choice, BaseModel):
            return choice.model_dump()
        if isinstance(choice, Settled):
            return dict(choice)
        if isinstance(choice, Mapping):
            base = self.values(choice.get("like"), default, named)
            over = {key: value for key, value in choice.items() if key != "like"}
            return [merge(x, over) for x in base] if isinstance(base, list) else merge(base, over)
        if not isinstance(choice, list | tuple) or not choice:
            raise RecipeError(f"{self.place}: `{choice}` is no name, mapping or list of members.")
        return [x for each in choice for x in listed(self.values(each, default, named))]

    def groups[Group: Section](
        self, key: str, choice: Any, default: Any, kind: type[Group]
    ) -> Group | list[Group]:
        def named(name: str) -> Any:
            if not isinstance(found := self.setting(key, name), kind | tuple):
                raise RecipeError(f"{self.place}.{key}: `{name}` is another kind of setting.")
            return found

        found, place = self.values(choice, default, named), f"{self.place}.{key}"
        groups = [validated(place, kind, each) for each in listed(found)]
        return groups if isinstance(found, list) else groups[0]

    def alternatives[Group: Section](
        self, key: str, choice: Any, default: Any, kind: type[Group]
    ) -> list[Group]:
        """The distinct entries of a list. Overrides in a list lie over the first default."""
        default = listed(default)[0] if isinstance(choice, list) else default
        groups = listed(self.groups(key, choice, default, kind))
        return [group for place, group in enumerate(groups) if group not in groups[:place]]

    def group[Group: Section](
        self, key: str, choice: Any, default: Any, kind: type[Group]
    ) -> Group:
        if isinstance(found := self.groups(key, choice, default, kind), list):
            raise RecipeError(f"{self.place}.{key}: give one name or mapping, and not a list.")
        return found


class Settled(Values):
    """Whole values, as opposed to a mapping of overrides."""


def listed[Item](found: Item | list[Item]) -> list[Item]:
    return found if isinstance(found, list) else [found]
