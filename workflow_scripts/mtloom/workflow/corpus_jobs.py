"""The inputs and settings of the rules that translate, filter and select training text."""

from typing import Any

from mtloom.recipes.graph import Graph
from mtloom.recipes.nmt_nodes import Pairing, Sieve
from mtloom.recipes.nodes import Translating
from mtloom.recipes.paths import PAIRED, SHARD, TEXT_SIDE, at
from mtloom.recipes.vocabularies import SIDES
from mtloom.workflow.data import Data
from mtloom.workflow.jobs import Jobs, node, one_of
from mtloom.workflow.steps import Wildcards
from mtloom.workflow.text_jobs import language


class CorpusJobs(Jobs):
    def __init__(self, graph: Graph, data: Data) -> None:
        super().__init__("nmt", graph, data)
        self.shards = self.settings.compute.shards

    def named(self, *verbs: str, by_service: bool | None = None, suffix: str = "") -> str:
        """The constraint for the corpora that have one of `verbs`, or for all."""
        rows = self.declared.rows
        names = (
            name
            for name, keys in self.declared.corpora.items()
            if (keys.verb in verbs or not verbs)
            and by_service in (None, any(rows[x].keys.engine == "http" for x in keys.by))
        )
        return one_of(names, suffix)

    # Shards, of a text that is translated or rated.

    def shared_text(self, w: Wildcards) -> str:
        if sieve := self._sieves(w).get(w.corpus):
            return next(iter(self.sieved_texts(w).values())) if sieve.near else at(PAIRED, w)
        corpus = self._corpus(w)
        (side,) = (side for side in SIDES if side != corpus.made)
        return at(TEXT_SIDE, w, text=corpus.texts[side], side=side)

    def shares(self, w: Wildcards) -> int:
        return 1 if w.corpus in self._sieves(w) else len(self._corpus(w).translators)

    def parts(self, w: Wildcards) -> list[str]:
        shares, shards = range(self.shares(w)), range(self.shards)
        return [at(SHARD + ".txt", w, share=x, shard=n) for x in shares for n in shards]

    # Synthetic pairs.

    def translator(self, w: Wildcards) -> Translating:
        return self._corpus(w).translators[int(w.share)]

    def translator_arguments(self, w: Wildcards) -> dict[str, Any]:
        reverse = self._corpus(w).made == "source"
        return self.engine_arguments(w, self.translator(w), reverse=reverse)

    def merging_settings(self, w: Wildcards) -> dict[str, Any]:
        """Vocabularies are learnt from normalised text, and may be from another engine's."""
        is_learnt_from = w.corpus in self._corpus(w).behind[w.side]
        normalising = {"normalize_as": language(w, w.side)} if is_learnt_from else {}
        return {"models": self.shares(w), "seed": self.settings.seed} | normalising

    # Filters and selections.

    def sieve(self, w: Wildcards) -> Sieve:
        return node(self._sieves(w), w.corpus)

    def sieved_texts(self, w: Wildcards) -> dict[str, str]:
        return {x: at(TEXT_SIDE, w, text=text, side=x) for x, text in self.sieve(w).texts.items()}

    def domain_inputs(self, w: Wildcards) -> dict[str, str]:
        ((side, text),) = self.sieved_texts(w).items()
        return {"text": text, "near": at(TEXT_SIDE, w, text=self.sieve(w).near, side=side)}

    def rating_step(self, w: Wildcards) -> str:
        return f"selection.pair_ratings:rate_by_{'judge' if self.sieve(w).judge else 'models'}"

    def raters(self, w: Wildcards) -> dict[str, Any]:
        sieve = self.sieve(w)
        return {"judge": sieve.judge} if sieve.judge else dict(sieve.models)

    def selection_inputs(self, w: Wildcards) -> dict[str, Any]:
        rated = _of_side(w)
        return {"text": self.shared_text(rated), "parts": self.parts(rated)}

    def share_kept(self, w: Wildcards) -> float:
        return float(self.declared.corpora[w.corpus].keep)

    def _sieves(self, w: Wildcards) -> dict[str, Sieve]:
        return self.graph.nmt(w.src, w.tgt).corpora.sieves

    def _corpus(self, w: Wildcards) -> Pairing:
        return node(self.graph.nmt(w.src, w.tgt).corpora, w.corpus)


def _of_side(w: Wildcards) -> Wildcards:
    """A selection is rated apart for each side that it is used on."""
    return type(w)(fromdict=dict(w.items()) | {"corpus": f"{w.corpus}.{w.side}"})
