"""Quality estimation: fine-tuning against a plain transformers loop, scoring against COMET."""

from functools import partial
from pathlib import Path
from random import Random

import torch

from benchmarks.bench import MTLOOM, Bench
from benchmarks.inputs import WORDS, data_folder, sentence_lengths
from benchmarks.rows.training import start_up
from benchmarks.table import Contest, Peer
from mtloom.corpus.ingest import read_qe
from mtloom.files import read_records, write_json, write_lines, write_records
from mtloom.qe.folds import NEVER_HELD_OUT
from mtloom.qe.members import MemberSpec, write_run
from mtloom.qe.models.kinds import open_predictor
from mtloom.qe.models.pooled import PredictorEstimator
from mtloom.qe.qe_folder import assemble
from mtloom.text.spacing import unspace_chinese
from mtloom.text.vocabulary import SPECIALS

BASE = "FacebookAI/xlm-roberta-base"
SIZE_NAMES = ("vocab_size", "num_hidden_layers", "hidden_size", "intermediate_size")
LARGE, TOY = (250_002, 24, 1024, 4096), (8200, 2, 32, 32)
REAL_ROWS = 7000  # as MLQE-PE


def fine_tuning(bench: Bench) -> Contest:
    qe, count = bench.settings.qe, bench.size(800, 24)
    batch = qe.xlmr.fine_tuning.batch_size
    encoder = bench.once("random-encoder", partial(_write_random_encoder, bench))
    data = bench.once("qe-rows", partial(_write_random_rows, count))

    plan = {"warm_up": bench.size(10, 1), "stretch": bench.size(15, 1), "stretches": 3}
    plan |= {"batch": batch, "hidden": qe.estimator.hidden}
    command = [*bench.probe("transformers"), encoder, data / "rows"]
    loop = bench.start("transformers-loop", command, **plan)

    predictor = bench.once("random-predictor", partial(_import_encoder, str(encoder))) / "encoder"
    common = {"kind": "xlmr", "frozen_layers": qe.xlmr.frozen_layers, "precision": "auto"}
    features = []
    for pseudo_pe in ([], [data / "pseudo_pe"]):
        inputs = {"predictor": predictor, "rows": [data / "rows"], "pseudo_pe": pseudo_pe}
        step = bench.step("qe.features:compute_features", inputs, {"features": "out"}, **common)
        features.append(bench.start("features", [*MTLOOM, *step]))
    inputs = {"predictor": predictor, "truths": [data / "rows"], "plan": data / "plan"}
    inputs["features"] = [process.wait().folder / "out" for process in features]

    # As many updates as on a real set, since their number decides whether the run compiles.
    epochs = qe.xlmr.fine_tuning.epochs * REAL_ROWS / count
    schedule = qe.xlmr.fine_tuning.model_dump() | {"epochs": epochs, "validate_every": 10**9}
    estimator = qe.estimator.model_dump()
    estimator["training"]["updates"] = 0
    settings = {"estimator": estimator, "fine_tuning": schedule, "best_checkpoints": 1}
    outputs = {"run": "run", "curve": "curve"}
    step = bench.step("qe.runs:train_qe", inputs, outputs, fold=0, seed=1, **settings, **common)
    epoch = count // batch
    plan = {"starting": epoch // 8, "warm_up": 2 * epoch, "stretch": epoch, "stretches": 3}
    ours = bench.start("mtloom-qe", [*bench.probe("mtloom"), "rows", *step], **plan)
    return Contest(
        f"Fine-tune XLM-R large with pseudo-PE, batch {batch}: rows/s",
        ours.measure,
        [Peer("transformers loop", loop.measure)],
        start_up,
        epochs * count,
    )


def scoring(bench: Bench) -> Contest:
    folder, hidden = bench.folder("scoring"), bench.settings.qe.estimator.hidden
    files = {name: folder / name for name in ("rows", "truth", "pseudo_pe")}
    read_qe(data_folder(bench), "utf-8", "en", "zh", split="dev", seed=1, **files)
    # We join spaced Chinese and encode a repeated source once. Neither may favour us here.
    pairs = {row["src"]: unspace_chinese(row["mt"]) for row in read_records(files["rows"])}
    rows = [{"src": src, "mt": mt} for src, mt in pairs.items()][: bench.size(128, 4)]
    write_records(files["rows"], rows)
    write_lines(folder / "rows.tsv", ["src\tmt", *("\t".join(row.values()) for row in rows)])
    encoder = BASE
    if bench.smoke:
        encoder = str(bench.once("random-encoder", partial(_write_random_encoder, bench)))
    model = bench.once("qe-model", partial(_write_untrained_model, encoder, hidden)) / "model"

    plan = {"work": len(rows), "stretches": 2, "hidden": hidden}
    command = [*bench.probe("mtloom"), "estimator", "estimate", model, "-i", folder / "rows.tsv"]
    ours = bench.start("mtloom-estimate", [*command, "--precision=fp32"], **plan)
    arguments = [encoder, files["rows"]]
    comet = Peer.started(
        "COMET", lambda: bench.start("comet", bench.probe("comet") + arguments, **plan).measure
    )
    return Contest("Score QE rows with XLM-R base, fp32: rows/s", ours.measure, [comet])


def _import_encoder(name: str, folder: Path) -> None:
    from mtloom.qe.encoder.fetching import import_encoder

    import_encoder(name, None, folder / "encoder")


def _write_untrained_model(encoder: str, hidden: int, folder: Path) -> None:
    _import_encoder(encoder, folder)
    model = PredictorEstimator(open_predictor("xlmr", folder / "encoder", None), 2, hidden)
    model.estimator.labels.fit(torch.tensor([0.0, 1.0]))
    spec = MemberSpec("xlmr", None, ["src", "mt"], hidden, 0)
    write_run(folder / "run", spec, [(model.state_dict(), [])])
    parts = {"runs": [folder / "run"], "predictors": {"xlmr": folder / "encoder"}, "engine": None}
    _write_random_rows(24, folder)
    parts |= {"rows": folder / "rows", "truth": folder / "rows", "good_labels": "low"}
    assemble(
        **parts,
        places=[{"part": "own", "base": "xlmr"}],
        src="en",
        tgt="zh",
        model=folder / "model",
    )


def _write_random_encoder(bench: Bench, folder: Path) -> None:
    """XLM-R large with random weights, and a tokeniser that makes one piece of each word."""
    import transformers

    transformers.logging.disable_progress_bar()
    sizes = dict(zip(SIZE_NAMES, bench.size(LARGE, TOY), strict=True))
    config = transformers.XLMRobertaConfig(
        **sizes, num_attention_heads=16, max_position_embeddings=514, type_vocab_size=1
    )
    transformers.XLMRobertaForMaskedLM(config).save_pretrained(folder)
    pieces = [*SPECIALS, *(f"▁{word}" for word in WORDS), "<mask>"]
    transformers.XLMRobertaTokenizer([(piece, -1.0) for piece in pieces]).save_pretrained(folder)


def _write_random_rows(count: int, folder: Path) -> None:
    """`count` rows to train on, and two that are held out."""
    random, rows = Random(0), []
    for lengths in zip(*sentence_lengths(count + 2, (1, 1)), strict=True):
        texts = (" ".join(random.choices(WORDS, k=length)) for length in lengths)
        rows.append(dict(zip(("src", "mt", "pseudo_pe"), texts, strict=True)))
    write_records(folder / "rows", (row | {"label": random.random()} for row in rows))
    write_lines(folder / "pseudo_pe", (row["pseudo_pe"] for row in rows))
    folds = [NEVER_HELD_OUT] * count + [0, 0]
    write_json(folder / "plan", {"folds": folds, "trainable": [True] * len(folds)})
