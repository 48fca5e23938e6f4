"""Raw rows in, scores out, with one model folder or several."""

import os
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mtloom.engine import Engine, translate_all
from mtloom.errors import UserError
from mtloom.memories import Memories
from mtloom.progress import log
from mtloom.qe.inference import Scored, Scorer
from mtloom.qe.word_labels import doubted_words, tags_of
from mtloom.settings.engines import OutsideEngine
from mtloom.settings.nmt import Search
from mtloom.settings.training import Precision
from mtloom.text.spacing import unspace_chinese
from mtloom.training.device import choose_device


@dataclass(frozen=True)
class Estimate:
    score: float
    """On the scale of the training labels."""
    spread: float
    """The members' standard deviation: 0 for a single member."""
    doubted: tuple[tuple[int, int], ...]
    """Where the translation has words that are probably wrong, if the model `marks_words`."""
    probabilities: tuple[float, ...] = ()
    """Of each of those being wrong."""
    tags: tuple[str, ...] = ()
    """OK or BAD for each space-separated token, if the model `marks_words`."""
    problem: str | None = None
    """The gross error for which the score was moved to the bad end."""


class QualityEstimator:
    """Scores translations with model folders. Several are an ensemble of all their members.

    A model trained with an HTTP service's pseudo post-edits asks it for more only if `service`
    repeats its address; `key_variable` names the environment variable with its key. With
    `ask_again`, replies that were remembered before this estimator was made are not used.
    Without `guard`, a translation with a gross error keeps the score that the members give it.

    >>> QualityEstimator("results/models/qe_en_zh_ensemble").estimate(sources, translations)
    """

    def __init__(
        self,
        *models: str | os.PathLike[str],
        service: str | None = None,
        key_variable: str = "MTLOOM_API_KEY",
        device: str = "auto",
        precision: Precision = "auto",
        ask_again: bool = False,
        guard: bool = True,
    ) -> None:
        self.device = choose_device(device, precision)
        self.service, self.key_variable, self.guard = service, key_variable, guard
        self.afresh = str(time.time_ns()) if ask_again else None
        self.scorers = [Scorer(Path(model), self.device) for model in models]
        self.marks_words = any(scorer.cut is not None for scorer in self.scorers)
        self.engines: dict[Path, Engine] = {}
        if len({(s.manifest["src"], s.manifest["tgt"]) for s in self.scorers}) != 1:
            raise UserError(
                f"Name models of one language pair, not: {', '.join(map(str, models))}."
            )
        self.tgt: str = self.scorers[0].manifest["tgt"]

    def estimate(
        self,
        sources: Sequence[str],
        translations: Sequence[str],
        pseudo_pe: Sequence[str] | None = None,
        features: Mapping[str, Sequence[float]] | None = None,
    ) -> list[Estimate]:
        """One estimate for each row. Without `pseudo_pe`, each model's own engine makes them.

        `features` are the numeric columns that a model was chosen with, by name.
        """
        texts = {"src": sources, "mt": translations}
        if pseudo_pe is not None:
            texts["pseudo_pe"] = pseudo_pe
        if any(isinstance(column, str) for column in texts.values()):
            raise TypeError("estimate takes lists of lines, not single strings")
        lengths = {name: len(column) for name, column in {**texts, **(features or {})}.items()}
        if len(set(lengths.values())) != 1:
            counts = ", ".join(f"{length} {name}" for name, length in lengths.items())
            raise UserError(f"The columns differ in length: {counts}.")
        if not all(np.isfinite(column).all() for column in (features or {}).values()):
            raise UserError("A feature is not a finite number.")
        if not len(sources):
            return []
        found = []
        for scorer in self.scorers:
            columns = {"src": list(sources), "mt": list(translations)}
            if scorer.manifest["pseudo_pe"]:
                ordinary = [*map(unspace_chinese, sources)]
                columns["pseudo_pe"] = list(pseudo_pe or self._pseudo_pe(scorer, ordinary))
            found.append(scorer.score(columns, features or {}, self.guard))
        estimates = self._together(found, translations)
        if problems := Counter(each.problem for each in estimates if each.problem):
            counts = ", ".join(f"{name} {count}" for name, count in problems.items())
            log.warning("These rows have gross errors, and get a bad score: %s.", counts)
        return estimates

    def estimate_rows(self, rows: Sequence[Mapping[str, Any]]) -> list[Estimate]:
        """Of rows with `src`, `mt` and perhaps `pseudo_pe` and `features`."""
        sources, translations = ([row[name] for row in rows] for name in ("src", "mt"))
        given = any("pseudo_pe" in row for row in rows)
        pseudo_pe = [row.get("pseudo_pe", "") for row in rows] if given else None
        names = rows[0].get("features", ()) if rows else ()
        features = {name: [row["features"][name] for row in rows] for name in names}
        return self.estimate(sources, translations, pseudo_pe, features)

    def goodness(self, sources: Sequence[str], translations: Sequence[str]) -> list[float]:
        """The scores, negated if low labels are the good ones: a `Translator`'s `judge`."""
        guard = self.scorers[0].guard
        sign = 1 if guard.best > guard.worst else -1
        return [sign * estimate.score for estimate in self.estimate(sources, translations)]

    def passes(self, estimate: Estimate, threshold: float) -> bool:
        """Whether it has no gross error, and a score as good as `threshold`."""
        guard = self.scorers[0].guard
        return (
            not estimate.problem and (estimate.score - threshold) * (guard.worst - guard.best) <= 0
        )

    def _together(self, found: list[Scored], translations: Sequence[str]) -> list[Estimate]:
        """Each folder counts by its number of members; but one that finds a gross error decides."""
        sizes = np.array([len(each.members) for each in found])
        members = np.concatenate([each.members for each in found])
        shares = np.concatenate(
            [x.shares() * n / sizes.sum() for x, n in zip(self.scorers, sizes, strict=True)]
        )
        spreads = np.sqrt((shares * (members - (shares * members).sum(0)) ** 2).sum(0))
        scores = np.average([each.scores for each in found], axis=0, weights=sizes)
        taggers = [
            (x.doubts, s.cut) for x, s in zip(found, self.scorers, strict=True) if s.cut is not None
        ]
        cut = float(np.mean([cut for _, cut in taggers] or [1]))
        estimates = []
        for row, text in enumerate(translations):
            gross = [(x.scores[row], x.problems[row]) for x in found if x.problems[row]]
            score, problem = gross[0] if gross else (scores[row], None)
            doubts = np.mean([each[row] for each, _ in taggers], axis=0) if taggers else None
            spans = [] if doubts is None else doubted_words(text, doubts, cut)
            tags = () if doubts is None else tuple(tags_of(text, doubts, cut))
            words = tuple(x[:2] for x in spans), tuple(x[2] for x in spans), tags
            estimates.append(Estimate(float(score), float(spreads[row]), *words, problem))
        return estimates

    def _pseudo_pe(self, scorer: Scorer, sources: list[str]) -> list[str]:
        engine = scorer.manifest["pseudo_pe"]
        if engine["engine"] == "data":
            raise UserError(
                f"{scorer.folder} was trained on pseudo post-edits that came with its data, and "
                "another engine's would mislead it. Add a `pseudo_pe` column from that engine."
            )
        if engine["engine"] == "http":
            return self._ask_service(scorer, sources)
        if scorer.folder not in self.engines:
            self.engines[scorer.folder] = self._start_engine(scorer)
        return translate_all(self.engines[scorer.folder], sources)

    def _start_engine(self, scorer: Scorer) -> Engine:
        manifest, engine = scorer.manifest, scorer.manifest["pseudo_pe"]
        folder, search = scorer.folder / engine["folder"], Search(**engine["search"])
        # Format 1 was trained on translations of whole lines, with nothing protected.
        by_sentence = manifest["format"] > 1
        if engine["engine"] == "nmt":
            from mtloom.engines.translator import Translator

            return Translator(
                folder,
                search=search,
                seed=engine["seed"],
                device=self.device,
                split=by_sentence,
                protect=by_sentence,
            )
        from mtloom.engines.pretrained import Pretrained

        # A manifest without these keys is of a model whose engine was given no prefix and kept
        # its first token. Other pseudo post-edits than it was trained on would mislead it.
        model = Pretrained(
            folder,
            manifest["src"],
            manifest["tgt"],
            search,
            self.device,
            prefix=engine.get("prefix", ""),
            languages=engine.get("languages"),
            keep_start="languages" not in engine,
        )
        return model.for_lines() if by_sentence else model

    def _ask_service(self, scorer: Scorer, sources: list[str]) -> list[str]:
        from mtloom.engines.service import Service

        manifest, engine = scorer.manifest, scorer.manifest["pseudo_pe"]
        # A model folder may be a stranger's, so it alone cannot send text or a key anywhere.
        if (self.service or "").rstrip("/") != engine["url"].rstrip("/"):
            raise UserError(
                f"{scorer.folder} was trained on pseudo post-edits from {engine['model']} at "
                f"{engine['url']}. To send your sources there, repeat that address with "
                "--service. Or add a `pseudo_pe` column from that engine."
            )
        client = OutsideEngine(key_variable=self.key_variable)
        service = Service(engine["url"], engine["model"], manifest["src"], manifest["tgt"], client)
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mtloom"
        return service.translate(sources, Memories(cache / "memories", afresh=self.afresh))
