"""A QE model as the judge that chooses among a translator's hypotheses."""

from pathlib import Path

from mtloom.engines.ours import translate_file
from mtloom.engines.translator import Translator
from mtloom.errors import UserError
from mtloom.hashing import digest_path
from mtloom.job import Job
from mtloom.lines.choosing import Judge
from mtloom.qe.quality_estimator import QualityEstimator
from mtloom.settings.nmt import Search
from mtloom.settings.training import Precision
from mtloom.text.languages import find_language
from mtloom.training.device import Device


def open_judge(folder: Path, translator: Translator, device: str, precision: Precision) -> Judge:
    estimator = QualityEstimator(folder, device=device, precision=precision)
    judged = [estimator.scorers[0].manifest[side] for side in ("src", "tgt")]
    translated = [translator.model.src, translator.model.tgt]
    if list(map(_code, judged)) != list(map(_code, translated)):
        raise UserError(
            f"{folder} judges {' to '.join(judged)}, and the model translates "
            f"{' to '.join(translated)}. Name a QE model of that pair."
        )
    return estimator.goodness


def translate_text(
    *,
    model: Path,
    judge: Path,
    text: Path,
    search: Search | None = None,
    seed: int,
    precision: Precision,
    translation: Path,
    job: Job,
) -> None:
    """The step that translates a file and lets the QE model `judge` choose."""

    def start(device: Device) -> Translator:
        translator = Translator(model, search=search, seed=seed, device=device)
        translator.judge = open_judge(judge, translator, str(device.place), precision)
        return translator

    identity = [digest_path(model), search, seed, precision, digest_path(judge)]
    translate_file(text, translation, start, identity, precision, job)


def _code(lang: str) -> str:
    """A model from fairseq may name its sides in any way."""
    return found.code if (found := find_language(lang)) else lang
