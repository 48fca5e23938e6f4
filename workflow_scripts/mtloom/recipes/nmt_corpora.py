"""What translation rows train on: real sets, and the pairs that other rows make or choose."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from mtloom.recipes.book import MONO, REAL, RecipeError
from mtloom.recipes.choices import Choices
from mtloom.recipes.judges import Judges
from mtloom.recipes.nmt_nodes import Declaration, Model, NmtRow, Pairing, Sieve
from mtloom.recipes.nodes import PairGraph, Translating
from mtloom.recipes.paths import NMT_ROW
from mtloom.recipes.schema import NmtCorpusKeys
from mtloom.recipes.supply import Lack, split_of
from mtloom.recipes.vocabularies import SIDES, Texts, Vocabularies
from mtloom.settings.nmt import Search


class Corpora(dict[str, Pairing]):
    """The declared ones by name. `folder` puts a row's models into one model folder."""

    def __init__(
        self,
        graph: PairGraph[NmtRow],
        vocabularies: Vocabularies,
        judges: Judges,
        folder: Callable[[str, list[Model], list[Search]], str],
    ) -> None:
        self.graph, self.vocabularies, self.judges, self.folder = (
            graph,
            vocabularies,
            judges,
            folder,
        )
        self.declared: dict[str, NmtCorpusKeys] = graph.declared.corpora
        self.sieves: dict[str, Sieve] = {}
        """A filter by its name, and a selection as `NAME.SIDE`."""

    def of(self, row: Declaration) -> list[Pairing]:
        corpora = [self._pairs(f"{row.place}.data", name) for name in row.keys.data]
        for name in row.keys.data_if_any:
            with suppress(Lack):
                corpora.append(self._pairs(f"{row.place}.data_if_any", name))
        return corpora

    def _pairs(self, place: str, name: str) -> Pairing:
        keys = self.declared.get(name)
        if name == MONO or (keys and keys.select):
            raise RecipeError(f"{place}: `{name}` has only one side. Back-translate it first.")
        if not keys:
            text = REAL if split_of([name], self.graph.supply.parallel()) == "train" else name
            return Pairing(dict.fromkeys(SIDES, text), dict.fromkeys(SIDES, (text,)))
        if name not in self:
            make = self._filtered if keys.filter else self._synthetic
            self[name] = make(f"nmt.corpora.{name}", name, keys)
        return self[name]

    def _side(self, place: str, name: str, side: str) -> tuple[str, tuple[str, ...]]:
        """One side of any text, and the texts behind it."""
        if name == MONO:
            self.graph.supply.require_mono(self.graph.src if side == "source" else self.graph.tgt)
        elif (keys := self.declared.get(name)) and keys.select:
            text, near = (self._side(place, x, side)[0] for x in (keys.select, keys.near))
            self.sieves[f"{name}.{side}"] = Sieve({side: text}, keys.keep, near=near)
        else:
            pairs = self._pairs(place, name)
            return pairs.texts[side], pairs.behind[side]
        return name, (name,)

    def _filtered(self, place: str, name: str, keys: NmtCorpusKeys) -> Pairing:
        """It has the vocabularies of the whole, so that rows on both can be an ensemble."""
        whole, models = self._pairs(place, keys.text), dict[str, list[str]]()
        for row in keys.by:
            if not (by := self.graph.row(row)).runs:
                raise RecipeError(f"{place}: only our own models rate pairs, and `{row}` is none.")
            models.setdefault("backward" if by.reverse else "forward", []).append(by.folders[0])
        judge = self.judges.folder(place, name, keys.judge)
        self.sieves[name] = Sieve(whole.texts, keys.keep, models, judge)
        return replace(whole, texts=dict.fromkeys(SIDES, name), translators=[])

    def _synthetic(self, place: str, name: str, keys: NmtCorpusKeys) -> Pairing:
        made, read = SIDES if keys.back_translate else SIDES[::-1]
        text, behind_text = self._side(place, keys.text, read)
        by = self.graph.row(keys.by[0])
        teachers = by.runs[0].models if by.runs else []
        known = [self.vocabularies.texts(made, x.vocabularies[made]) or (name,) for x in teachers]
        behind = {made: tuple(x for texts in known for x in texts) or (name,), read: behind_text}
        translators = self._translators(place, name, keys, by)
        return Pairing({made: name, read: text}, behind, made, translators, teachers)

    def _translators(
        self, place: str, name: str, keys: NmtCorpusKeys, by: NmtRow
    ) -> list[Translating]:
        """Members decode together where their vocabularies allow, and else share the lines."""
        settings, backwards = self.graph.settings, bool(keys.back_translate)
        usual = settings.nmt.back_translation if backwards else settings.nmt.distillation
        usual = by.searches[0] if by.outside else usual
        search = Choices(settings, "nmt", place).group("search", keys.search, usual, Search)
        judge = self.judges.folder(place, name, keys.judge)
        if by.predictions or by.reverse not in (None, backwards):
            wanted = f"a model with{'' if backwards else 'out'} `reverse: true`"
            raise RecipeError(f"{place}: `{keys.by[0]}` cannot translate this text. Name {wanted}.")
        if by.outside:
            require_plain_beam(place, [search], judge)
            return [replace(by.outside, search=search)]
        if by.searches[1:] and not (
            keys.search or backwards or by.definition.keys.table == "never"
        ):
            # Only the row's own folder knows which search was best on dev.
            folder = self.graph.at(f"results/models/{NMT_ROW}", system=keys.by[0])
            return [Translating("nmt", folder, None, settings.seed, judge=judge)]
        groups: dict[str, list[Model]] = {}
        for model in by.runs[0].models:
            groups.setdefault(str(model.vocabularies), []).append(model)
        folders = [self.folder(keys.by[0], models, [search]) for models in groups.values()]
        return [Translating("nmt", x, search, settings.seed, judge=judge) for x in folders]


def require_plain_beam(place: str, searches: list[Search], judge: str | None) -> None:
    """All that an engine other than ours can do."""
    plain = Search(beam=searches[0].beam, length_penalty=searches[0].length_penalty)
    if judge or searches != [plain]:
        raise RecipeError(
            f"{place}: only our own models sample, choose among hypotheses, follow fuzzy matches, "
            "or try several searches. Give `search` a beam and perhaps a length_penalty, and no "
            "`judge`."
        )


def texts_behind(corpora: list[Pairing]) -> Texts:
    """In one order, so that rows with the same data share their vocabularies."""
    found = {side: {text for x in corpora for text in x.behind[side]} for side in SIDES}
    return {side: tuple(sorted(found[side], key=lambda x: (x != REAL, x))) for side in SIDES}
