"""Beam search, with one model's weights in every engine; and back-translation."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from random import Random
from statistics import mean

from benchmarks.bench import MTLOOM, Absent, Bench
from benchmarks.inputs import MAX_LENGTH, WORDS, chinese_lines, reverse_codecs, varied, write_bin
from benchmarks.models import LANGUAGES, fairseq_checkpoint, untrained_model
from benchmarks.processes import Timing
from benchmarks.table import Contest, Peer, Side
from mtloom.files import read_lines, write_lines
from mtloom.nmt.translation_folder import TranslationFolder
from mtloom.scoring.translation import measure
from mtloom.text.codec import Codec
from mtloom.text.encoded import write_sentences

TOKENS_IN = 48
CAMPAIGN_LINES = 8_000_000
SHARD_LINES = 500_000  # one job's, with `paper`'s two reverse models and eight shards


def trained(bench: Bench) -> Contest:
    if not (bench.model and bench.test):
        raise Absent("no --model and --test given")
    model = TranslationFolder.open(bench.model)
    # We translate a repeated line once, and the peers would not.
    known = dict(zip(*map(read_lines, bench.test), strict=True))
    encoded = zip(known, Codec.of(model.source).encode(list(known)), strict=True)
    sources = [line for line, ids in encoded if 0 < len(ids) <= min(MAX_LENGTH, model.max_length)][
        : bench.size(None, 8)
    ]

    def bleu(lines: list[str]) -> str:
        scores = measure(lines, [[known[line]] for line in sources], model.target.lang, 1)
        return f"BLEU {scores.cells['bleu']}"

    title = f"Beam 5, a trained model on {len(sources):,} sentences"
    return _beam(bench, title, bench.model, sources, bleu, batch=128, passes=3)


def untrained(bench: Bench) -> Contest:
    random, count = Random(0), bench.size(96 if bench.cpu_time else 3072, 8)
    sources = [" ".join(random.choices(WORDS, k=TOKENS_IN)) for _ in range(count)]

    def length(lines: list[str]) -> str:
        return f"{mean(len(line.split()) for line in lines):.1f} tokens out"

    title, passes = f"Beam 5, base size, {TOKENS_IN} tokens in", 1 if bench.cpu_time else 3
    return _beam(bench, title, untrained_model(bench), sources, length, batch=32, passes=passes)


def _beam(
    bench: Bench,
    title: str,
    path: Path,
    sources: list[str],
    describe: Callable[[list[str]], str],
    batch: int,
    passes: int,
) -> Contest:
    """`batch` is fairseq's on a CPU. Peers are given pieces, and only their search is timed."""
    model, data = TranslationFolder.open(path), bench.folder("sources")
    source, target = Codec.of(model.source), Codec.of(model.target)
    ids, penalty = source.encode(sources), model.search.length_penalty
    batch = batch if bench.cpu_time else 1024
    write_lines(data / "text", sources)
    command = [*bench.probe("mtloom"), "translator", "translate", path, "-i", data / "text"]
    command += [
        f"--precision={bench.precision}",
        "--beam=5",
        "--no-mbr",
        "--no-split",
        "--no-protect",
    ]
    ours = bench.start("mtloom-beam", command, work=len(sources), stretches=passes)

    def fairseq() -> Side:
        for side in ("source", "target"):
            write_sentences(data / side, ids, len(source))
        write_bin(data, source, target)
        for file in (data / "bin").glob("train.*.target.*"):
            file.unlink()  # with references, fairseq would also spend time on scoring
        command = [*bench.probe("fairseq"), "generate", data / "bin", *LANGUAGES, "--beam=5"]
        command += ["--gen-subset=train", "--path", fairseq_checkpoint(bench, model, data / "bin")]
        command += ["--max-len-a=3", "--max-len-b=16", "--unkpen=1000", f"--lenpen={penalty}"]
        command += [f"--batch-size={batch}", "--required-batch-size-multiple=1", "--num-workers=0"]
        command += ["--scoring=sacrebleu", "--fp16" if bench.gpu else "--cpu"]
        process = bench.start("fairseq-beam", command)
        return lambda: _as_one_pass(process.measure())

    @cache
    def exported() -> Path:
        write_lines(
            data / "pieces", (" ".join(source.vocabulary.symbols[x] for x in row) for row in ids)
        )
        bench.run("export", [*MTLOOM, "export", path, data / "exported", "--format=ctranslate2"])
        return data / "exported"

    def ctranslate2(compute_type: str) -> Side:
        options = {"beam_size": 5, "length_penalty": penalty, "max_batch_size": 32}
        options |= {"max_decoding_length": 3 * max(map(len, ids)) + 16, "disable_unk": True}
        command = [*bench.probe("ctranslate2"), exported(), data / "pieces", compute_type]
        return bench.start("ctranslate2-beam", command, options=options, stretches=passes).measure

    def note(timing: Timing) -> str:
        lines = list(read_lines(timing.folder / "output"))
        if timing.folder == ours.folder:
            return describe(lines[: len(sources)])
        found = {int(x[2 : x.index("\t")]): x.split("\t")[2] for x in lines if x.startswith("H-")}
        lines = [found[number] for number in sorted(found)] or lines  # fairseq's, in order
        return describe([target.decode(target.vocabulary.ids[x] for x in y.split()) for y in lines])

    peers = [Peer.started("fairseq", fairseq)]
    for kind in ("float32", "int8") if bench.cpu_time else ():
        peers.append(Peer.started(f"CTranslate2 {kind}", partial(ctranslate2, kind)))
    return Contest(f"{title}: sentences/s", ours.measure, peers, note)


def _as_one_pass(timing: Timing) -> Timing:
    """fairseq is timed by the batch, and its batches are sorted by length."""
    return replace(timing, stretches=[tuple(map(sum, zip(*timing.stretches, strict=True)))])


def back_translation(bench: Bench) -> Contest:
    folder = bench.folder("back-translation")
    lines = list(dict.fromkeys(varied(chinese_lines(bench), bench.size(SHARD_LINES, 50))))
    write_lines(folder / "text", lines)
    codecs = reverse_codecs(bench)
    members = TranslationFolder.open(untrained_model(bench)).members
    TranslationFolder(*codecs, members, max_length=256).save(folder / "model")
    step = bench.step(
        "engines.ours:translate_text",
        {"model": folder / "model", "text": folder / "text"},
        {"translation": folder / "translation"},
        search=bench.settings.nmt.back_translation,
        seed=1,
        precision=bench.precision,
    )
    ours = bench.start("mtloom-sampling", [*bench.probe("mtloom"), "step", *step], work=len(lines))
    size = f"{len(lines):,} distinct lines of {mean(map(len, lines)):.0f} characters"

    def note(timing: Timing) -> str:
        return f"{size}; 8 million would take {timing.seconds_for(CAMPAIGN_LINES) / 60:.0f} minutes"

    return Contest("Sampled back-translation, raw text to text: lines/s", ours.measure, [], note)
