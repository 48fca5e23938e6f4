"""Inputs that several rows use: random sentences, and real or generated text."""

from collections.abc import Iterator
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.bench import MTLOOM, Bench
from mtloom.corpus.data_folder import DataFolder
from mtloom.corpus.ingest import read_parallel
from mtloom.files import read_lines, write_lines
from mtloom.nmt.fairseq.data_bin import SIDES, write_dictionaries, write_pairs
from mtloom.nmt.pairs import Corpus, Pairs
from mtloom.sample.generate import generate
from mtloom.text.codec import Codec
from mtloom.text.encoded import write_sentences
from mtloom.text.normalize import normalize
from mtloom.text.vocabulary import SPECIALS

VOCABULARY = 8192
WORDS = [f"w{number}" for number in range(VOCABULARY - len(SPECIALS))]
MAX_LENGTH = 256


def sentence_lengths(count: int, ratios: tuple[float, ...]) -> list[np.ndarray]:
    """Log-normal lengths of 30 on average, then lengths of about `ratios` times those."""
    random = np.random.default_rng(0)
    lengths = 30.5 * _log_normal(random, 0.55, count)
    others = [lengths * ratio * _log_normal(random, 0.15, count) for ratio in ratios]
    return [x.clip(1, MAX_LENGTH).astype(int) for x in (lengths, *others)]


def real_pairs(bench: Bench, preset: str, repeats: int) -> Path:
    """The Uyghur-Chinese training set in a preset's pieces, for us and as fairseq's `bin`."""

    def prepare(folder: Path) -> None:
        settings, codecs = bench.preset(preset).text, []
        for side, lang, lines in zip(
            SIDES, ("ug", "zh"), parallel_lines(bench, "train"), strict=True
        ):
            lines = lines[: bench.size(None, 200)]
            write_lines(text := folder / f"{side}.txt", (normalize(x, lang) for x in lines))
            files = {"texts": [text]}, {"codec": folder / f"{side}.codec"}
            sizes = {"merges": settings.merges, "max_vocabulary": settings.max_vocabulary}
            unit = settings.units[lang]
            step = bench.step("text.prepare:learn_codec", *files, lang=lang, unit=unit, **sizes)
            bench.run("codec", [*MTLOOM, *step])
            codecs.append(codec := Codec.load(folder / f"{side}.codec"))
            write_sentences(folder / side, codec.encode(lines) * repeats, len(codec))
        write_bin(folder, *codecs)

    return bench.once(f"pairs-{preset}-{repeats}", prepare)


def write_bin(folder: Path, source: Codec, target: Codec) -> None:
    write_dictionaries(folder / "bin", source, target)
    write_pairs(folder / "bin", "train", read_pairs(folder), max(len(source), len(target)))


def read_pairs(folder: Path) -> Pairs:
    return Pairs("benchmark", [Corpus(*(Corpus.side(folder / side) for side in SIDES))], MAX_LENGTH)


def data_folder(bench: Bench) -> Path:
    return bench.data or bench.once("sample", lambda folder: generate(folder / "data", 1)) / "data"


def chinese_lines(bench: Bench) -> list[str]:
    """The monolingual text, raw and shuffled."""
    paths = DataFolder(data_folder(bench), "utf-8").mono("zh")
    lines = [line for path in paths for line in read_lines(path) if line.strip()]
    Random(0).shuffle(lines)
    return lines


def parallel_lines(bench: Bench, split: str) -> tuple[list[str], list[str]]:
    """Uyghur and Chinese."""
    folder = bench.folder(split)
    files = {name: folder / name for name in (*SIDES, "references")}
    read_parallel(data_folder(bench), "utf-8", "ug", "zh", split=split, seed=1, **files)
    return list(read_lines(files["source"])), list(read_lines(files["target"]))


def varied(lines: list[str], count: int) -> Iterator[str]:
    """The first half of one line with the second half of another, never the same two again."""
    heads, tails = [x[: len(x) // 2] for x in lines], [x[len(x) // 2 :] for x in lines]
    for shift, done in enumerate(range(0, count, len(lines))):
        shift %= len(lines)
        yield from map(
            str.__add__, heads[: count - done], tails[shift:] + tails[:shift], strict=False
        )


def reverse_codecs(bench: Bench) -> list[Codec]:
    """Tagged Chinese characters and Uyghur syllables, each filled up to the models' vocabulary."""
    units = {"zh": "char", "ug": "syllable"}

    def learn(folder: Path) -> None:
        texts = {"zh": chinese_lines(bench), "ug": parallel_lines(bench, "train")[0]}
        for lang, unit in units.items():
            lines = texts[lang][: bench.size(20_000, 200)]
            write_lines(text := folder / f"{lang}.txt", (normalize(x, lang) for x in lines))
            files = {"texts": [text]}, {"codec": folder / lang}
            sizes = {"merges": 0, "max_vocabulary": VOCABULARY}
            step = bench.step("text.prepare:learn_codec", *files, lang=lang, unit=unit, **sizes)
            bench.run("codec", [*MTLOOM, *step])

    codecs = []
    for lang, unit in units.items():
        learnt = Codec.load(bench.once("codecs", learn) / lang).vocabulary.symbols
        symbols = [*learnt, *(f"{word}_S" for word in map("x{}".format, range(VOCABULARY)))]
        codecs.append(Codec.from_symbols(lang, symbols[len(SPECIALS) : VOCABULARY], unit))
    return codecs


def _log_normal(random: np.random.Generator, sigma: float, count: int) -> np.ndarray:
    return random.lognormal(-(sigma**2) / 2, sigma, count)  # its mean is 1
