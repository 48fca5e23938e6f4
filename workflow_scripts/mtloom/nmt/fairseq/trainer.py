"""Training a translation model with fairseq. The outputs are those of our own engine."""

import math
from contextlib import closing
from pathlib import Path

from torch import Tensor

from mtloom.errors import UserError
from mtloom.files import atomic, write_json
from mtloom.job import Job
from mtloom.links import reuse
from mtloom.nmt.corpora import training_corpora
from mtloom.nmt.fairseq import flags
from mtloom.nmt.fairseq.checkpoint import read_checkpoint, write_finished
from mtloom.nmt.fairseq.convert import convert
from mtloom.nmt.fairseq.data_bin import write_dictionaries, write_pairs
from mtloom.nmt.fairseq.process import Updated, find_fairseq, run_fairseq
from mtloom.nmt.fairseq.saves import Saves
from mtloom.nmt.model import TARGET_TABLE
from mtloom.nmt.pairs import Corpus, Pairs
from mtloom.nmt.translation_folder import Member, TranslationFolder, require_vocabularies
from mtloom.nmt.validation import MEASURE, DevSet
from mtloom.progress import curve_point, log, progress
from mtloom.settings.nmt import Architecture, NmtTraining
from mtloom.settings.training import Precision
from mtloom.text.piece_table import PieceTable
from mtloom.training.loop import learning_curve

STAGE = "translation"
BEST = Path("fairseq/checkpoint_best.pt")
# fairseq runs in the scratch folder. It writes these names into its checkpoints.
DATA, SAVES, PARENT = "data", "saves", "parent.pt"


def train(
    *,
    source_codec: Path,
    target_codec: Path,
    sources: dict[str, Path],
    targets: dict[str, Path],
    dev_source: Path,
    dev_target: Path,
    parent: Path | None = None,
    parent_checkpoints: Path | None = None,
    architecture: Architecture,
    training: NmtTraining,
    upsample: int | None = None,
    keep_last: int = 0,
    seed: int,
    precision: Precision,
    model: Path,
    checkpoints: Path,
    curve: Path,
    job: Job,
) -> None:
    """As `mtloom.nmt.train.train`. `checkpoints` also keeps fairseq's best, to fine-tune from."""
    if job.rank:
        return  # fairseq starts its own process for each GPU
    program = find_fairseq()
    flags.require_honoured(architecture, training)
    gpus = job.gpus if job.compute.device == "auto" else 0
    options = flags.device_options(gpus, precision) | {"save_dir": SAVES}
    source, target = PieceTable.load(source_codec), PieceTable.load(target_codec)
    if parent:
        require_vocabularies(parent, source, target, owner="the text to fine-tune on")
        if not parent_checkpoints or not (parent_checkpoints / BEST).is_file():
            raise UserError(f"fairseq has no checkpoint of {parent}. Train that with fairseq too.")
        reuse(parent_checkpoints / BEST, job.scratch / PARENT)
        options["finetune_from_model"] = PARENT  # read only while the run has no checkpoint
    options |= flags.model_options(architecture)

    corpora = training_corpora(sources, targets, source, upsample)
    dev = DevSet(dev_source, dev_target)
    pace = _prepare(job.scratch / DATA, source, target, corpora, dev.pairs, training, gpus)
    options |= flags.training_options(training, pace, len(target), seed)

    def weights(path: Path) -> dict[str, Tensor]:
        found = convert(read_checkpoint(path), path).tensors()
        if architecture.shared_embeddings:
            del found[TARGET_TABLE]
        return found

    def imported(paths: list[Path]) -> TranslationFolder:
        members = [Member(architecture, weights(path)) for path in paths]
        return TranslationFolder(source, target, members, training.max_length)

    # Both engines choose alike. This one judges on the CPU, while fairseq has the GPU.
    saves = Saves(job.scratch / SAVES, keep_last, lambda p: dev.bleu(imported([p]).models()[0]))
    command = [str(program), DATA, *flags.arguments(options)]
    _follow(command, saves, pace.updates, training.patience or math.inf, gpus)

    imported(saves.best()).save(model)
    imported(saves.last()).save(checkpoints)
    write_finished(checkpoints / BEST, read_checkpoint(saves.best()[0]))
    write_dictionaries(checkpoints / BEST.parent, source, target)
    write_json(curve, {STAGE: learning_curve(MEASURE, saves)})


def _prepare(
    folder: Path,
    source: PieceTable,
    target: PieceTable,
    corpora: list[Corpus],
    dev: Pairs,
    training: NmtTraining,
    gpus: int,
) -> flags.Pace:
    pairs = Pairs("training", corpora, training.max_length)
    pace = flags.Pace.of(training, pairs, gpus)
    if not folder.exists():
        with atomic(folder) as partial:
            vocabulary = max(len(source), len(target))
            write_dictionaries(partial, source, target)
            write_pairs(partial, "train", pairs, vocabulary)
            write_pairs(partial, "valid", dev, vocabulary)
    return pace


def _follow(command: list[str], saves: Saves, total: int, patience: float, gpus: int) -> None:
    """Let fairseq train until `saves` has the last update, or patience is at an end."""

    def finished() -> bool:
        return saves.update >= total or saves.validations_since_best() >= patience

    start = f"resuming at {saves.update}" if saves.update else "training"
    device = f"{gpus} GPU" if gpus else "CPU"
    log.info("%s: %s up to update %d, on %s with fairseq.", STAGE, start, total, device)
    if not finished():
        saves.rewind()
        with (
            closing(run_fairseq(command, saves.folder.parent, on_gpu=gpus > 0)) as events,
            progress(None, STAGE, "updates", total, saves.update) as bar,
        ):
            while not finished():
                if isinstance(event := next(events), Updated):
                    saves.loss += event.loss
                    bar.update()
                elif validation := saves.add(event):
                    score = math.nan if validation.score is None else validation.score
                    figures = f"loss {validation.training_loss:.3f}, {MEASURE}"
                    log.info(
                        f"{STAGE}: update {validation.update}, {figures} {score:.4f}",
                        extra=curve_point(
                            STAGE, validation.update, validation.training_loss, MEASURE, score
                        ),
                    )
    log.info("%s: finished after %d updates.", STAGE, saves.update)
