"""The models that searches are timed on, and the same weights for fairseq."""

import re
from pathlib import Path

import torch

from benchmarks.bench import PROBES, Bench
from benchmarks.inputs import VOCABULARY, WORDS
from mtloom.nmt.fairseq import flags
from mtloom.nmt.fairseq.convert import MODULES
from mtloom.nmt.model import TranslationModel
from mtloom.nmt.translation_folder import Member, TranslationFolder
from mtloom.text.codec import Codec
from mtloom.text.vocabulary import EOS, SPECIALS

LANGUAGES = ["--source-lang=source", "--target-lang=target"]
TOKENS_OUT = 32
BEST_RANDOM_LOGIT, RISE_A_POSITION = 3.5, 0.7


def untrained_model(bench: Bench) -> Path:
    """Of base size. Random weights alone would never end a sentence, which also takes time."""

    def make(folder: Path) -> None:
        torch.manual_seed(0)
        sizes = bench.settings.nmt.transformer.model_copy(update={"tied_output": False})
        model = TranslationModel(sizes, VOCABULARY, VOCABULARY).eval()
        _fit_endings(model)
        codec = Codec.from_symbols("en", WORDS)
        TranslationFolder(codec, codec, [Member(sizes, model.state_dict())], 256).save(folder)

    return bench.once("model", make)


@torch.no_grad()
def _fit_endings(model: TranslationModel) -> None:
    """The output row of EOS is fitted to the position: it overtakes the others near TOKENS_OUT."""
    output, length = model.output.weight, TOKENS_OUT + 8  # [vocabulary, width]
    source, previous = torch.randint(len(SPECIALS), len(output), (2, 96, length))
    previous[::2] = previous[::2, :1]  # a random model tends to repeat itself
    previous[:, 0] = source[:, -1] = EOS
    states = model.decode(previous, *model.encode(source)).flatten(0, 1)
    logits = BEST_RANDOM_LOGIT + RISE_A_POSITION * (torch.arange(length) - TOKENS_OUT)
    gram = states.T @ states + torch.eye(states.size(1))
    output[: len(SPECIALS)] = 0
    output[EOS] = torch.linalg.solve(gram, states.T @ logits.repeat(len(source)))


def fairseq_checkpoint(bench: Bench, model: TranslationFolder, dictionaries: Path) -> Path:
    """Of a single Transformer."""
    (network,), folder, weights = model.models(), bench.folder("checkpoint"), {}
    for name, tensor in network.state_dict().items():
        prefix, module, kind = re.fullmatch(
            r"(\w+coder\.(?:layers\.\d+\.)?|)(.*)\.(\w+)", name
        ).groups()
        parts = [f"{prefix}{part}.{kind}" for part in MODULES[module]]
        weights |= zip(parts, (x.clone() for x in tensor.chunk(len(parts))), strict=True)
    torch.save(weights, folder / "weights.pt")
    command = [*bench.python("fairseq"), PROBES / "fairseq_model.py", folder / "weights.pt"]
    command += [folder / "checkpoint.pt", dictionaries, *LANGUAGES]
    bench.run("convert", command + flags.arguments(flags.model_options(network.sizes)))
    return folder / "checkpoint.pt"
