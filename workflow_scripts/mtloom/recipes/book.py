"""The rows and corpora that the recipes and the user declare, checked without any data."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

import yaml
from pydantic import ValidationError

from mtloom.corpus.names import ONLY, set_kind
from mtloom.errors import UserError
from mtloom.installation import HOME
from mtloom.recipes.schema import NmtCorpusKeys, NmtRowKeys, QeCorpusKeys, QeRowKeys, RowKeys
from mtloom.settings.base import Declarations, Section
from mtloom.settings.root import Settings
from mtloom.text.languages import CODE

RECIPES = ("xju2022", "hwtsc2021", "best")
REAL, MONO = "real", "mono"
_NAME = re.compile(r"(?![A-Z][a-z]{3}_)\w[\w-]{0,63}")
_OWN_RESULT = re.compile(rf"(?:\./)?results/models/(?:nmt|qe)_{CODE}_{CODE}_([\w-]+)/?")
_CHOICES = ("architecture", "training", "units", "search", "estimator", "pseudo_pe")
_NOT_INHERITED = ("like", "about", "baseline", "table", "published")

Given = dict[str, Any]


class RecipeError(UserError):
    """A row or corpus is wrong, and the message begins with its place in the settings."""

    @property
    def place(self) -> str:
        return ".".join(str(self).partition(":")[0].split(".")[:3])


@dataclass(frozen=True)
class Definition[Keys: RowKeys]:
    place: str
    """Its name in the settings, such as `nmt.rows.bpe`."""
    name: str
    verb: str
    """The key that makes it; else `train`, or `search` for its `like` row's model."""
    keys: Keys
    parents: tuple[str, ...]
    """The rows whose models it is made from."""
    paper: str | None
    """Its recipe's note on published figures; None for a user's own row."""

    @property
    def is_own(self) -> bool:
        return self.paper is None

    def refuse(self, problem: str) -> RecipeError:
        return RecipeError(f"{self.place}: {problem}")


class Declared[Keys: RowKeys, CorpusKeys: Section]:
    """One task's rows and corpora: the recipes' in their order, and then the user's."""

    def __init__(
        self, task: str, keys: type[Keys], corpus_keys: type[CorpusKeys], settings: Settings
    ) -> None:
        self.task, self._keys = task, keys
        self._papers: dict[str, str] = {}
        rows: dict[str, Given] = {}
        corpora: dict[str, Given] = {}
        for name in RECIPES:
            recipe = _recipe(name)
            part = recipe.get(task) or {}
            rows |= part.get("rows") or {}
            corpora |= part.get("corpora") or {}
            self._papers |= dict.fromkeys(part.get("rows") or {}, recipe.get("paper", ""))
        own = getattr(settings, task)
        self._given = self._with_users("rows", rows, own.rows)
        self.rows = {name: self._definition(name) for name in self._given}
        self.corpora = {
            name: validated(f"{task}.corpora.{name}", corpus_keys, given)
            for name, given in self._with_users("corpora", corpora, own.corpora).items()
        }
        self.needs = self._all_needs()
        """For the place of each row and corpus, those that it is made from."""
        require_no_cycle(task, self.needs)

    def baselines(self, row: Definition[Keys]) -> list[str]:
        """The candidates for a row's baseline."""
        named = row.keys.baseline
        if named is None:
            named = (row.keys.like,) if row.keys.like else row.parents[:1]
        return [x for x in named if x in self.rows and self.rows[x].keys.table != "never"]

    def _with_users(
        self, kind: str, built_in: dict[str, Given], own: Declarations
    ) -> dict[str, Given]:
        """A user's keys are laid over those of the same name, and null takes a name away."""
        merged = dict(built_in)
        for name, given in own.items():
            place = f"{self.task}.{kind}.{name}"
            is_text = name in (REAL, MONO) or set_kind(name) or name.startswith(ONLY)
            if not _NAME.fullmatch(name) or (name == "table" if kind == "rows" else is_text):
                raise RecipeError(
                    f"{place}: this name cannot be used. Use up to 64 letters, digits, _ and -. A "
                    "row cannot be called `table`, nor a corpus like a set, `real` or `mono`. No "
                    "name may begin like a script's code, as `Latn_` does."
                )
            if given is None:
                if merged.pop(name, None) is None:
                    raise RecipeError(f"{place} is empty. Give it keys, or remove it.")
            elif name in built_in and "like" not in given:
                is_row = kind == "rows"
                merged[name] = (
                    self._laid(given, built_in[name]) if is_row else built_in[name] | given
                )
            else:
                merged[name] = given
        return merged

    def _laid(self, over: Given, base: Given) -> Given:
        """A new verb drops the inherited keys that it does not take."""
        verb = self._verb(over)
        if verb != "train" and verb != self._verb(base):
            allowed = self._keys.keys_of(verb) - {"about", "published"}
            base = {key: value for key, value in base.items() if key in allowed}
        laid = base | over
        for key in _CHOICES:
            if isinstance(over.get(key), Mapping) and key in base:
                laid[key] = {"like": base[key]} | over[key]
        return laid

    def _verb(self, given: Given) -> str:
        return next((key for key in self._keys.VERBS if given.get(key)), "train")

    def _resolved(self, name: str, chain: tuple[str, ...] = ()) -> Given:
        """A row's keys over those of the row that it is like."""
        given, place = self._given[name], f"{self.task}.rows.{name}"
        if name in chain:
            raise _cycle(self.task, [*chain[chain.index(name) :], name])
        if given.get("like") is None:
            return given
        like = self._known(place, "like", str(given["like"]))
        base = self._resolved(like, (*chain, name))
        return self._laid(given, {k: x for k, x in base.items() if k not in _NOT_INHERITED})

    def _definition(self, name: str) -> Definition[Keys]:
        place, given = f"{self.task}.rows.{name}", self._resolved(name)
        keys, verb = validated(place, self._keys, given), self._verb(given)
        for key in given.keys() - self._keys.keys_of(verb):
            if given[key] is not None:
                how = "without `model`" if verb == "train" else f"with `{verb}`"
                raise RecipeError(f"{place}: a row {how} takes no `{key}`.")
        changed = self._given[name].keys() - self._keys.keys_of("predictions")
        parents: tuple[str, ...] = ()
        if keys.like and changed and changed <= {"search", "judge"} and verb != "model":
            verb, parents = "search", (keys.like,)
        elif verb in ("average", "ensemble"):
            named = getattr(keys, verb)
            parents = named if isinstance(named, tuple) else (named,)
        elif keys.start:
            # This experiment's own results change as it runs, so they go by their rows' names.
            own = _OWN_RESULT.fullmatch(keys.start)
            start = own[1] if own and own[1] in self._given else keys.start
            parents = (start,) if start in self._given else ()
        return Definition(place, name, verb, keys, parents, self._papers.get(name))

    def _all_needs(self) -> dict[str, list[str]]:
        needs = {f"rows.{name}": list(self._needs(row)) for name, row in self.rows.items()}
        for name, corpus in self.corpora.items():
            if isinstance(corpus, NmtCorpusKeys):
                place = f"{self.task}.corpora.{name}"
                needs[f"corpora.{name}"] = [
                    *(f"rows.{self._known(place, 'by', row)}" for row in corpus.by),
                    *(f"corpora.{x}" for x in (corpus.text, corpus.near) if x in self.corpora),
                ]
        return {f"{self.task}.{x}": [f"{self.task}.{y}" for y in own] for x, own in needs.items()}

    def _needs(self, row: Definition[Keys]) -> Iterator[str]:
        keys = row.keys
        yield from (f"rows.{self._known(row.place, row.verb, name)}" for name in row.parents)
        # A recipe's row outlives the rows that it is only compared or mixed with.
        for key in ("baseline", "beside"):
            for name in getattr(keys, key, None) or ():
                if row.is_own and key in self._given[row.name]:
                    self._known(row.place, key, name)
                if key == "beside" and name in self.rows:
                    yield f"rows.{name}"
        if row.name in (keys.baseline or ()) and row.is_own:
            raise row.refuse("a row cannot be its own baseline.")
        for name in (*keys.data, *getattr(keys, "data_if_any", ())):
            if name in self.corpora:
                yield f"corpora.{name}"
            elif name != REAL and set_kind(name) != "train" and name in keys.data:
                known = ", ".join([REAL, *self.corpora])
                raise row.refuse(
                    f"data: there is no corpus `{name}`. Name a training set, such as "
                    f"train-news, or one of: {known}."
                )

    def _known(self, place: str, key: str, name: str) -> str:
        if name not in self._given:
            raise RecipeError(
                f"{place}.{key}: there is no row `{name}`.{nearest(name, self._given)}"
            )
        return name


class Book:
    def __init__(self, settings: Settings) -> None:
        self.nmt = Declared("nmt", NmtRowKeys, NmtCorpusKeys, settings)
        self.qe = Declared("qe", QeRowKeys, QeCorpusKeys, settings)


@cache
def _recipe(name: str) -> Given:
    return yaml.safe_load((HOME / f"recipes/{name}.yaml").read_bytes())


def nearest(name: str, known: Iterable[str]) -> str:
    return "".join(f" Did you mean {x}?" for x in get_close_matches(name, list(known), 1, 0.5))


def validated[Keys: Section](place: str, kind: type[Keys], given: Given) -> Keys:
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        problem = error.errors()[0]
        key = "".join(f".{part}" for part in problem["loc"][:1])
        message = problem["msg"].removeprefix("Value error, ") + "."
        if problem["type"] == "extra_forbidden":
            keys = [field.alias or name for name, field in kind.model_fields.items()]
            message = f"there is no such key.{nearest(str(problem['loc'][-1]), keys)}"
        raise RecipeError(f"{place}{key}: {message}") from None


def require_no_cycle(task: str, needs: dict[str, list[str]]) -> None:
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        raise _cycle(task, [place.rpartition(".")[2] for place in error.args[1][::-1]]) from None


def _cycle(task: str, names: list[str]) -> RecipeError:
    return RecipeError(f"{task}.rows: a cycle, in which each needs the next: {' -> '.join(names)}.")
