"""Which text a translation model's vocabularies are learnt from, and which they extend."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mtloom.recipes.book import REAL, Definition
from mtloom.recipes.choices import Choices, Settled, listed
from mtloom.recipes.nodes import PairGraph, Registry
from mtloom.text.piece_table import PieceTable
from mtloom.text.units import UNITS

SIDES = ("source", "target")
Texts = dict[str, tuple[str, ...]]  # by side of the pair, also for a reverse model
Names = dict[str, str]


@dataclass(frozen=True)
class Learning:
    """The vocabulary of one side, or a joint one for both."""

    units: Names
    texts: Texts
    merges: int | None = None
    bases: Names = field(default_factory=dict)


@dataclass(frozen=True)
class Inherited:
    """The vocabulary of a user's model folder."""

    digest: str
    unit: str
    folder: Path = field(compare=False)
    path: str = field(compare=False)
    """Of its copy in work/."""


class Vocabularies:
    def __init__(self) -> None:
        self.sides: dict[str, Registry[Learning | Inherited]] = {x: Registry() for x in SIDES}

    def learnt(
        self, row: str, units: Names, texts: Texts, merges: int | None, joint: bool
    ) -> Names:
        names: Names = {}
        for group in _groups(joint):
            own = {side: units[side] for side in group}
            used = merges if "bpe" in own.values() else 0
            names |= self._add(row, Learning(own, {side: texts[side] for side in group}, used))
        return names

    def extended(self, row: str, bases: Names, texts: Texts, joint: bool) -> Names:
        """The same vocabularies where they cover `texts` already."""
        names = dict(bases)
        for group in _groups(joint):
            new = {x: tuple(t for t in texts[x] if not self._covers(x, bases[x], t)) for x in group}
            if any(new.values()):
                units = {side: self.unit(side, bases[side]) for side in group}
                names |= self._add(row, Learning(units, new, bases={x: bases[x] for x in group}))
        return names

    def inherited(self, row: str, side: str, folder: Path, path: str) -> str:
        table = PieceTable.load(folder)
        return self.sides[side].name(
            Inherited(table.digest, table.unit, folder, path), f"given.{row}"
        )

    def unit(self, side: str, name: str) -> str:
        found = self.sides[side][name]
        return found.unit if isinstance(found, Inherited) else found.units[side]

    def texts(self, side: str, name: str) -> tuple[str, ...] | None:
        """All text behind a vocabulary; None if that is unknown."""
        found = self.sides[side][name]
        if isinstance(found, Inherited):
            return None
        earlier = self.texts(side, found.bases[side]) if found.bases else ()
        return None if earlier is None else (*earlier, *found.texts[side])

    def _covers(self, side: str, name: str, text: str) -> bool:
        known = self.texts(side, name) or ()
        return text in known or (REAL in known and text.lower().startswith("train"))

    def _add(self, row: str, learning: Learning) -> Names:
        name = f"joint.{row}" if len(learning.units) > 1 else row
        return {side: self.sides[side].name(learning, name) for side in learning.units}


def units_of(graph: PairGraph[Any], row: Definition[Any]) -> Names | list[Names]:
    """By side. A list gives a member for each of its distinct entries."""
    languages = dict(zip(SIDES, (graph.src, graph.tgt), strict=True))
    choices = Choices(graph.settings, "nmt", row.place)

    def named(name: str) -> Settled:
        every = dict.fromkeys(languages.values(), name)
        if not isinstance(
            found := every if name in UNITS else choices.setting("units", name), dict
        ):
            raise row.refuse(f"units: give one of {', '.join(UNITS)}, or one for each language.")
        return Settled(found)

    found = choices.values(row.keys.units, "text.units", named)
    usual = {lang for pair in graph.supply.folder.nmt_pairs() for lang in pair}
    distinct: list[Names] = []
    for units in listed(found):
        for lang, unit in units.items():
            if lang not in usual | graph.settings.text.units.keys():
                raise row.refuse(f"units: the data has no language `{lang}`.")
            if unit not in UNITS or (unit == "syllable" and lang != "ug"):
                raise row.refuse(f"units: `{lang}` has no unit `{unit}`.")
        if (own := {x: units.get(lang, "bpe") for x, lang in languages.items()}) not in distinct:
            distinct.append(own)
    return distinct if isinstance(found, list) else distinct[0]


def _groups(joint: bool) -> list[tuple[str, ...]]:
    return [SIDES] if joint else [(side,) for side in SIDES]
