"""Steps that normalise training text and drop what is unfit, counting each reason."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from mtloom.cleaning import filters
from mtloom.cores import allowed_cores
from mtloom.errors import UserError
from mtloom.files import chunks, read_lines, read_records, text_writer, write_json
from mtloom.formats.aligned import aligned_lines
from mtloom.hashing import hash_text
from mtloom.progress import log, progress
from mtloom.text.normalize import matching_key, normalize, plain
from mtloom.workers import map_in_order

REASONS = (
    "empty",
    "garbled",
    "too long",
    "wrong script",
    "length ratio",
    "evaluation overlap",
    "duplicate",
)
EXAMPLES = 3
EXAMPLE_CHARACTERS = 200
SCRIPT_SAMPLE = 1_000
CHUNK_LINES = 5_000
CHUNKS_WORTH_PROCESSES = 8

Sides = tuple[str, ...]  # a pair, or one monolingual line


class _Verdict(NamedTuple):
    reason: str | None  # None if fit
    sides: Sides  # normalised if fit, else as they came
    keys: tuple[int, ...] = ()
    swapped: bool = False


@dataclass(frozen=True)
class _Judge:
    """The checks that need no other line, and so can run in any process."""

    languages: Sides
    max_characters: int
    max_ratio: float = float("inf")

    def __call__(self, chunk: list[Sides]) -> list[_Verdict]:
        return [self._verdict(raw) for raw in chunk]

    def _verdict(self, raw: Sides) -> _Verdict:
        if any(map(filters.is_garbled, raw)):
            return _Verdict("garbled", raw)
        sides = tuple(map(normalize, raw, self.languages, strict=True))
        if not all(sides):
            return _Verdict("empty", raw)
        if max(map(len, sides)) > self.max_characters:
            return _Verdict("too long", raw)
        is_pair = len(sides) == 2
        swapped = is_pair and filters.looks_swapped(*sides, *self.languages)
        if swapped or any(map(filters.in_wrong_script, sides, self.languages, strict=True)):
            return _Verdict("wrong script", raw, swapped=swapped)
        if is_pair and filters.length_ratio(*sides) > self.max_ratio:
            return _Verdict("length ratio", raw)
        return _Verdict(None, sides, tuple(hash_text(matching_key(plain(side))) for side in sides))


def clean_parallel(
    source: Path,
    target: Path,
    held_out: list[Path],
    held_out_qe: list[Path],
    blind: list[Path],
    src: str,
    tgt: str,
    max_characters: int,
    max_ratio: float,
    clean_source: Path,
    clean_target: Path,
    report: Path,
) -> None:
    """Drop a pair that is unfit, a duplicate, or has a held-out sentence on either side.

    `held_out` and `blind` are text or references files in either language; `held_out_qe` are QE
    rows and truth files. `blind` changes only the report.
    """
    sentences = chain(_sentences(held_out), _qe_sentences(held_out_qe))
    judge = _Judge((src, tgt), max_characters, max_ratio)
    _clean([source, target], [clean_source, clean_target], judge, sentences, blind, report)


def clean_mono(
    text: Path,
    held_out: list[Path],
    blind: list[Path],
    lang: str,
    max_characters: int,
    clean_text: Path,
    report: Path,
) -> None:
    judge = _Judge((lang,), max_characters)
    _clean([text], [clean_text], judge, _sentences(held_out), blind, report)


def sentence_keys(sentences: Iterable[str], languages: Sequence[str]) -> set[int]:
    """Matching keys for sentences in any of the languages. Bare punctuation has none."""
    keys = (matching_key(plain(normalize(line, lang))) for line in sentences for lang in languages)
    return {hash_text(key) for key in keys if key}


def _clean(
    inputs: list[Path],
    outputs: list[Path],
    judge: _Judge,
    held_out: Iterable[str],
    blind: list[Path],
    report: Path,
) -> None:
    name = "-".join(judge.languages)
    held_out_keys = sentence_keys(held_out, judge.languages)
    blind_keys = sentence_keys(_sentences(blind), judge.languages)
    total = sum(1 for _ in read_lines(inputs[0]))
    verdicts = _judge_all(judge, aligned_lines(inputs))
    seen: set[int] = set()
    dropped = Counter(dict.fromkeys(REASONS, 0))
    examples: dict[str, list[str]] = {reason: [] for reason in REASONS}
    blind_overlap = swapped = 0

    with ExitStack() as stack:
        files = [stack.enter_context(text_writer(path)) for path in outputs]
        for reason, sides, keys, is_swapped in progress(
            verdicts, f"Cleaning {name}", "lines", total
        ):
            swapped += is_swapped
            if not held_out_keys.isdisjoint(keys):
                reason = "evaluation overlap"
            elif not reason and (identity := hash_text("\n".join(sides))) in seen:
                reason = "duplicate"
            if reason:
                dropped[reason] += 1
                if dropped[reason] <= EXAMPLES:
                    examples[reason].append("\t".join(side[:EXAMPLE_CHARACTERS] for side in sides))
                continue
            seen.add(identity)
            blind_overlap += not blind_keys.isdisjoint(keys)
            for file, side in zip(files, sides, strict=True):
                file.write(f"{side}\n")

        counts = ", ".join(f"{reason} {count:,}" for reason, count in dropped.items() if count)
        if swapped > len(seen):
            raise UserError(
                f"The {name} training text has its sides swapped: {swapped:,} of {total:,} pairs "
                "are in each other's script. Exchange the two files' names, or the columns: "
                "columns go in the order of the folder's name. `mtloom check` names the files."
            )
        if 10 * dropped["wrong script"] > total and (
            advice := _script_advice(inputs, judge.languages)
        ):
            raise UserError(f"The {name} training text cannot be used. {advice}")
        if not seen:
            raise UserError(
                f"Cleaning keeps none of the {total:,} lines of {name} training text "
                f"({counts or 'it is empty'}). Run `mtloom check` on the data folder."
            )

    log.info(f"{name}: kept {len(seen):,} of {total:,} lines. Dropped: {counts or 'none'}.")
    if blind_overlap:
        log.warning(f"{name}: {blind_overlap:,} kept lines match a sentence of a blind test set.")
    summary = {"read": total, "kept": len(seen), "dropped": dropped, "examples": examples}
    write_json(report, {**summary, "blind_overlap": blind_overlap})


def _script_advice(texts: list[Path], languages: Sides) -> str | None:
    """Judged on lines from all over the text, since its first set may be the odd one."""
    for text, lang in zip(texts, languages, strict=True):
        sample = heapq.nsmallest(SCRIPT_SAMPLE, read_lines(text), key=hash_text)
        if advice := filters.other_script_advice(sample, lang):
            return advice
    return None


def _judge_all(judge: _Judge, lines: Iterable[Sides]) -> Iterator[_Verdict]:
    """Verdicts in order. Only a few chunks are under way at once, whatever the corpus's size."""
    batches = chunks(lines, CHUNK_LINES)
    judged = chain(
        map(judge, islice(batches, CHUNKS_WORTH_PROCESSES)),
        map_in_order(judge, batches, allowed_cores()),
    )
    return chain.from_iterable(judged)


def _sentences(paths: list[Path]) -> Iterator[str]:
    """The lines of text files, and every reference in references files."""
    for path in paths:
        if path.suffix == ".jsonl":
            yield from (line for record in read_records(path) for line in record["references"])
        else:
            yield from read_lines(path)


def _qe_sentences(paths: list[Path]) -> Iterator[str]:
    for path in paths:
        for record in read_records(path):
            yield from (record[column] for column in ("src", "pe") if column in record)
