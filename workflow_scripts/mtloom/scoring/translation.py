"""The scores of a translation system: BLEU, chrF and CCMT's BLEU5-SBP."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from mtloom.files import chunks, read_lines, read_records
from mtloom.formats.predictions import require_aligned
from mtloom.progress import log, progress
from mtloom.scoring.bootstrap import Floats, bootstrap
from mtloom.scoring.ngrams import Overlap, characters, overlap, words
from mtloom.scoring.references import spelling_warnings
from mtloom.scoring.sheet import Scores
from mtloom.text.languages import language

_DIGITS = 2

References = Sequence[Sequence[str]]  # for each segment, one or more


def measure_file(predictions: Path, references: Path, lang: str, seed: int) -> Scores:
    translations = list(read_lines(predictions))
    known = [record["references"] for record in read_records(references)]
    require_aligned((predictions, translations), (references, known))
    return measure(translations, known, lang, seed)


def measure(translations: Sequence[str], references: References, lang: str, seed: int) -> Scores:
    metric = BLEU(tokenize=_tokeniser(lang), force=True)
    for warning in spelling_warnings(translations, list(chain.from_iterable(references)), lang):
        log.warning(warning)
    terms = bleu_terms(metric, translations, references)
    bleu = bootstrap(terms, lambda sums: np.array([_score(metric, row) for row in sums]), seed)
    others = {
        "chrf": _score(CHRF(), chrf_terms(translations, references).sum(axis=0)),
        "bleu5_sbp": bleu5_sbp(translations, references),
    }
    counts = set(map(len, references))
    metric.num_refs = counts.pop() if len(counts) == 1 else -1  # sacrebleu's "it varies"
    return Scores(len(translations), "bleu", bleu, others, _DIGITS, str(metric.get_signature()))


def bleu5_sbp(translations: Sequence[str], references: References) -> float:
    """Character BLEU-5 at half width, with the strict brevity penalty of Chiang et al. (2008)."""
    metric = BLEU(max_ngram_order=5)

    def narrow(texts: list[str]) -> tuple[np.ndarray, list[int]]:
        codes, lengths = characters(texts)
        return np.where((codes > 0xFF00) & (codes < 0xFF5F), codes - 0xFEE0, codes), lengths

    terms = _terms("BLEU5-SBP", translations, references, lambda x: _of_bleu(overlap(x, narrow, 5)))
    # The first two terms are the lengths c and r. With c cut to r, a long segment no longer makes
    # up for a short one, and the usual penalty is the strict one.
    terms[:, 0] = terms[:, :2].min(axis=1)
    return _score(metric, terms.sum(axis=0))


def _tokeniser(lang: str) -> str:
    found = language(lang)
    if found.script in ("Hans", "Hant"):
        return "zh"
    return "13a" if found.uses_spaces else "char"


def bleu_terms(metric: BLEU, translations: Sequence[str], references: References) -> Floats:
    """[segments, k] counts, as sacrebleu's own significance tests take them."""

    def tokenise(texts: list[str]) -> tuple[np.ndarray, list[int]]:
        return words([metric.tokenizer(text.rstrip()) for text in texts])

    orders = metric.max_ngram_order
    return _terms(
        "BLEU", translations, references, lambda x: _of_bleu(overlap(x, tokenise, orders))
    )


def chrf_terms(translations: Sequence[str], references: References) -> Floats:
    orders = CHRF.CHAR_ORDER
    return _terms(
        "chrF", translations, references, lambda x: _of_chrf(overlap(x, characters, orders))
    )


def _terms(
    name: str,
    translations: Sequence[str],
    references: References,
    count: Callable[[list[tuple[str, ...]]], Floats],
) -> Floats:
    segments = ((line, *known) for line, known in zip(translations, references, strict=True))
    batches = chunks(progress(segments, name, "lines", len(translations)), 200)
    return np.concatenate([count(batch) for batch in batches], dtype=np.float64)


def _of_bleu(found: Overlap) -> Floats:
    """The length; the closest of a reference, or the shorter of two; matches; and n-grams."""
    length, others = found.totals[:, :1, 0], found.totals[:, 1:, 0]
    distances = np.where(found.is_given, 2 * abs(others - length) + (others > length), np.inf)
    closest = np.take_along_axis(others, distances.argmin(1, keepdims=True), 1)
    return np.hstack([length, closest, found.with_any, found.totals[:, 0]])


def _of_chrf(found: Overlap) -> Floats:
    """For each order, the n-grams of both sides and the matches, by the best reference."""
    ours, theirs = found.totals[:, :1], found.totals[:, 1:]
    terms = np.stack([ours * (theirs > 0), theirs, found.with_each], -1)
    terms = terms.reshape(*found.is_given.shape, -1)
    if terms.shape[1] == 1:
        return terms[:, 0]
    score = partial(_score, CHRF())
    return np.array(
        [max(x[given], key=score) for x, given in zip(terms, found.is_given, strict=True)]
    )


def _score(metric: Metric, sums: Floats) -> float:
    return float(metric._compute_score_from_stats(sums.tolist()).score)
