"""Beam search and back-translation. All engines run one random model that ends its sentences."""

from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.bench import MTLOOM, PROBES, Bench
from benchmarks.inputs import chinese_lines, reverse_codecs, varied, write_random_pairs
from benchmarks.processes import Timing
from benchmarks.table import Contest, Peer, Side
from mtloom.files import read_lines, write_lines
from mtloom.nmt.fairseq import flags
from mtloom.nmt.translation_folder import TranslationFolder
from mtloom.text.codec import Codec
from mtloom.text.encoded import Sentences

TOKENS_IN, TOKENS_OUT = 48, 32
LANGUAGES = ["--source-lang=source", "--target-lang=target"]
CAMPAIGN_LINES, CAMPAIGN_SECONDS = 8_000_000, 600
SHARD_LINES = 500_000  # one job's, with `paper`'s two reverse models and eight shards


def beam(bench: Bench) -> Contest:
    batch = bench.size(32 if bench.cpu_time else 1024, 4)  # the peers'; we choose our own
    model = _model(bench)
    data = bench.once(f"sources-{batch}", partial(_write_sources, 3 * batch))
    text = data / "text"
    command = [*bench.probe("mtloom"), "translator", "translate", model / "mtloom", "-i", text]
    ours = bench.start("mtloom-beam", command, work=3 * batch, stretches=3)

    def fairseq() -> Side:
        command = [*bench.probe("fairseq"), "generate", data / "bin", *LANGUAGES]
        command += ["--gen-subset=train", "--path", model / "fairseq.pt", "--beam=5"]
        command += [f"--batch-size={batch}", "--max-len-b=160", "--scoring=sacrebleu"]
        command += ["--required-batch-size-multiple=1", "--num-workers=0"]
        return bench.start("fairseq-beam", [*command, "--fp16" if bench.gpu else "--cpu"]).measure

    def export(folder: Path) -> None:
        paths = [model / "mtloom", folder / "model"]
        bench.run("export", [*MTLOOM, "export", *paths, "--format=ctranslate2"])

    def ctranslate2(compute_type: str) -> Side:
        arguments = [bench.once("ctranslate2", export) / "model", text, compute_type]
        command = bench.probe("ctranslate2") + arguments
        return bench.start("ctranslate2-beam", command, batch=batch).measure

    peers = [Peer.started("fairseq, by its own timer", 3, fairseq)]
    if bench.cpu_time:
        peers += [
            Peer.started(f"CTranslate2 {kind}", goal, partial(ctranslate2, kind))
            for kind, goal in (("float32", 2), ("int8", 1))
        ]
    return Contest(f"Beam 5, {TOKENS_IN} tokens in: sentences/s", ours.measure, peers, _tokens_out)


def back_translation(bench: Bench) -> Contest:
    folder = bench.folder("back-translation")
    lines = list(dict.fromkeys(varied(chinese_lines(bench), bench.size(SHARD_LINES, 50))))
    write_lines(folder / "text", lines)
    codecs = reverse_codecs(bench)
    members = TranslationFolder.open(_model(bench) / "mtloom").members
    TranslationFolder(*codecs, members, max_length=256).save(folder / "model")
    step = bench.step(
        "engines.ours:translate_text",
        {"model": folder / "model", "text": folder / "text"},
        {"translation": folder / "translation"},
        search=bench.settings.nmt.back_translation,
        seed=1,
        precision="auto",
    )
    ours = bench.start("mtloom-sampling", [*bench.probe("mtloom"), "step", *step], work=len(lines))
    aim = Timing([(CAMPAIGN_LINES, CAMPAIGN_SECONDS)], (CAMPAIGN_LINES, CAMPAIGN_SECONDS))
    size = f"{len(lines):,} distinct lines of {mean(map(len, lines)):.0f} characters"
    return Contest(
        "Sampled back-translation, raw text to text: lines/s",
        ours.measure,
        [Peer("8 million lines in 10 minutes", 1, lambda: aim)],
        lambda timing: "" if timing is aim else f"measured on {size}",
        CAMPAIGN_LINES,
    )


def _model(bench: Bench) -> Path:
    def make(folder: Path) -> None:
        _write_sources(1, folder)
        sizes = bench.settings.nmt.transformer.model_copy(update={"tied_output": False})
        checkpoint, data = folder / "fairseq.pt", folder / "bin"
        command = [*bench.python("fairseq"), PROBES / "fairseq_model.py", checkpoint, TOKENS_OUT]
        options = [*LANGUAGES, *flags.arguments(flags.model_options(sizes))]
        bench.run("model", [*command, data, *options])
        bench.run("import", [*MTLOOM, "import-fairseq", checkpoint, data, folder / "mtloom"])

    return bench.once("model", make)


def _write_sources(count: int, folder: Path) -> None:
    write_random_pairs(folder, np.full(count, TOKENS_IN), np.ones(count, int))
    for path in (folder / "bin").glob("train.*.target.*"):
        path.unlink()  # with references, fairseq would also spend time on scoring
    codec = Codec.load(folder / "codec")
    write_lines(folder / "text", map(codec.decode, Sentences.load(folder / "source")))


def _tokens_out(timing: Timing) -> str:
    lines = list(read_lines(timing.folder / "output"))
    lines = [line.split("\t")[2] for line in lines if line.startswith("H-")] or lines  # fairseq's
    return f"{mean(len(line.split()) for line in lines):.1f} tokens out"
