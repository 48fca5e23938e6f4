"""Preparing Chinese text, against thulac and the stock chain."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.bench import MTLOOM, Bench
from benchmarks.inputs import chinese_lines, varied
from benchmarks.processes import Process, Timing
from benchmarks.table import Contest, Peer
from mtloom.files import write_lines
from mtloom.text.normalize import normalize

# Few merges, because learning them is a fixed cost that millions of lines would hide.
MERGES = 2000


def segmenting(bench: Bench) -> Contest:
    text = bench.folder("segmenting") / "text"
    lines = varied(chinese_lines(bench), bench.size(20_000, 50))
    write_lines(text, (normalize(line, "zh") for line in lines))
    arguments = ["segmenter", "segment", "--lang=zh", "--unit=word", text]
    ours = bench.start("mtloom-segment", bench.probe("mtloom") + arguments)
    thulac = bench.start("thulac", [*bench.probe("thulac"), "segment", text], stretches=4)
    peers = [Peer("thulac", thulac.measure)]
    title = "Segment Chinese: characters/s"
    return Contest(title, ours.measure, peers, lambda timing: f"{timing.megabytes:,.0f} MB")


def tensors(bench: Bench) -> Contest:
    folder, count = bench.folder("tensors"), bench.size(20_000, 100)
    few = count // 20
    lines = list(varied(chinese_lines(bench), few + 2 * count))
    texts = {}
    for start, size in ((0, few), (few, count), (few + count, count)):
        write_lines(text := folder / str(start), lines[start : start + size])
        texts[text] = size

    def measure(chain: Callable[[Bench, Path], Iterator[Process]]) -> Timing:
        """The warm rate is that of the lines beyond the few of a first, small run."""
        small, *large = (sum(x.cpu_seconds for x in chain(bench, text)) for text in texts)
        return Timing([(count - few, seconds - small) for seconds in large], (count, large[0]))

    stock = Peer("opencc, thulac, subword-nmt, fairseq-preprocess", partial(measure, _stock))
    return Contest("Raw Chinese to training tensors: lines/s", partial(measure, _ours), [stock])


def _ours(bench: Bench, text: Path) -> Iterator[Process]:
    limits, folder = bench.settings.text, bench.folder("prepared")
    clean, codec = folder / "clean", folder / "codec"
    for step in (
        bench.step(
            "cleaning.clean:clean_mono",
            {"text": text, "held_out": [], "blind": []},
            {"clean_text": clean, "report": folder / "report"},
            lang="zh",
            max_characters=limits.max_characters,
        ),
        bench.step(
            "text.prepare:learn_codec",
            {"texts": [clean]},
            {"codec": codec},
            lang="zh",
            unit="bpe",
            merges=MERGES,
            max_vocabulary=limits.max_vocabulary,
        ),
        bench.step("text.prepare:encode_text", {"text": clean, "codec": codec}, {"encoded": "ids"}),
    ):
        yield bench.run("mtloom-text", [*MTLOOM, *step])


def _stock(bench: Bench, text: Path) -> Iterator[Process]:
    preprocess = [*bench.probe("fairseq"), "preprocess", "--only-source", "--trainpref"]
    module, folder = [*bench.python("thulac"), "-m"], bench.folder("prepared")
    words, codes, pieces = folder / "words", folder / "codes", folder / "pieces"
    yield (simplified := bench.run("opencc", [*bench.probe("thulac"), "simplify", text]))
    for command in (
        [*module, "thulac", simplified.output, words, "-seg_only"],
        [*module, "subword_nmt.learn_bpe", "-s", MERGES, "-i", words, "-o", codes],
        [*module, "subword_nmt.apply_bpe", "-c", codes, "-i", words, "-o", pieces],
        [*preprocess, pieces],
    ):
        yield bench.run("stock-text", command)
