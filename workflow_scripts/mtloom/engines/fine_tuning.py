"""Fine-tuning a transformers translation model, as a task of the one training loop."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mtloom.engines.pretrained import NORMALIZING_KEY, Pretrained, load_pretrained
from mtloom.errors import UserError
from mtloom.files import chunks, read_lines, write_json
from mtloom.job import Job
from mtloom.nmt.corpora import training_corpora
from mtloom.nmt.pairs import Pairs
from mtloom.nmt.validation import MAX_PAIRS, MEASURE, bleu_of_pieces
from mtloom.progress import log, progress
from mtloom.settings.nmt import NmtTraining, Search
from mtloom.settings.training import Precision
from mtloom.text.encoded import write_sentences
from mtloom.text.piece_table import NORMALIZING
from mtloom.text.vocabulary import SPECIALS
from mtloom.training.batches import spread_over
from mtloom.training.device import job_device
from mtloom.training.gradients import Batch
from mtloom.training.loop import Trainer, learning_curve
from mtloom.training.weights import load_weights

# The model's ids are stored above our special ones, so all that `Pairs` adds is padding.
SHIFT = len(SPECIALS)
NO_LABEL = -100
MOST_UNKNOWN = 0.05  # of a text's pieces

Encode = Callable[[list[str]], list[list[int]]]


@dataclass
class FineTuning:
    engine: Pretrained
    pairs: Pairs
    dev: list[tuple[str, str]]
    settings: NmtTraining
    measure = MEASURE

    @property
    def model(self) -> nn.Module:
        return self.engine.model

    def epoch(self, random: np.random.Generator) -> list[np.ndarray]:
        return self.pairs.batches(self.settings.batch_tokens, random)

    def size(self, examples: np.ndarray) -> int:
        """Neither the decoder's first token nor the end that `Pairs` adds is predicted."""
        return int((self.pairs.target_lengths[examples] - 2).sum())

    def collate(self, examples: np.ndarray, fixed_shapes: bool) -> Batch:
        return tuple(side[:, :-1] - SHIFT for side in self.pairs.collate(examples, None))

    def loss(self, *batch: Tensor) -> Tensor:
        source, target = batch  # [B, S] and [B, T], negative where there is padding
        pad = self.engine.tokenizer.pad_token_id
        logits = self.model(
            input_ids=source.where(source >= 0, pad),
            attention_mask=source >= 0,
            decoder_input_ids=target.where(target >= 0, pad)[:, :-1],
            use_cache=False,
        ).logits
        return F.cross_entropy(
            logits.flatten(0, 1).float(),
            target.where(target >= 0, NO_LABEL)[:, 1:].flatten(),
            ignore_index=NO_LABEL,
            label_smoothing=self.settings.label_smoothing,
            reduction="sum",
        )

    def validate(self) -> float:
        sources, references = map(list, zip(*self.dev, strict=True))
        found = dict(chain.from_iterable(x.items() for x in self.engine([*dict.fromkeys(sources)])))
        sides = map(self.engine.target_pieces, ([found[x] for x in sources], references))
        return bleu_of_pieces(*sides)


def fine_tune(
    *,
    parent: Path,
    sources: dict[str, Path],
    targets: dict[str, Path],
    dev_source: Path,
    dev_target: Path,
    src: str,
    tgt: str,
    prefix: str | None,
    languages: dict[str, str] | None,
    training: NmtTraining,
    upsample: int | None,
    seed: int,
    precision: Precision,
    model: Path,
    curve: Path,
    job: Job,
) -> None:
    """`model` is the best checkpoint, as transformers saves one."""
    device = job_device(job, precision)
    exact = replace(device, dtype=torch.float32)  # the optimiser takes its master weights from this
    engine = Pretrained(parent, src, tgt, Search(beam=1), exact, prefix, languages)
    engine.model.config.update({NORMALIZING_KEY: NORMALIZING})
    frozen = (x for x in engine.model.parameters() if not x.requires_grad)
    for table in chain(engine.model.buffers(), frozen):  # of positions; the loop leaves them alone
        table.data = table.to(device.dtype) if table.is_floating_point() else table.data

    def encoded(texts: dict[str, Path], lang: str, side: str, ids: Encode) -> dict[str, Path]:
        folders = {key: job.scratch / f"{side}.{key}.{job.rank}" for key in texts}
        for key, text in texts.items():
            shifted = _shifted_ids(text, lang, ids, engine.tokenizer.unk_token_id)
            write_sentences(folders[key], shifted, engine.model.config.vocab_size + SHIFT)
        return folders

    corpora = training_corpora(
        encoded(sources, src, "source", engine.source_ids),
        encoded(targets, tgt, "target", engine.target_ids),
        None,
        upsample,
    )
    dev = list(zip(read_lines(dev_source), read_lines(dev_target), strict=True))
    dev = [dev[place] for place in spread_over(len(dev), MAX_PAIRS)]
    task = FineTuning(engine, Pairs("training", corpora, training.max_length), dev, training)
    # transformers branches on the values of masks, which a CUDA graph cannot replay.
    ungraphed = replace(job, compute=job.compute.model_copy(update={"graphs": False}))
    run = Trainer(ungraphed, device, seed).train("translation", task, training)

    tokenizer, network = load_pretrained(str(parent))
    network.float().load_state_dict(load_weights(run.best()[0]), strict=False)
    network.config.update({NORMALIZING_KEY: NORMALIZING})
    for part in (tokenizer, network):
        part.save_pretrained(model)
    write_json(curve, {"translation": learning_curve(task.measure, run)})


def _shifted_ids(text: Path, lang: str, encode: Encode, unknown: int) -> Iterator[list[int]]:
    counts = Counter[bool]()
    for lines in chunks(progress(read_lines(text), f"Encoding {lang}", "lines"), 1000):
        for line, ids in zip(lines, encode(lines), strict=True):
            counts.update({True: ids.count(unknown), False: len(ids) - ids.count(unknown)})
            yield [number + SHIFT for number in ids] if line.strip() else []
    if (share := counts[True] / max(1, counts.total())) > MOST_UNKNOWN:
        raise UserError(
            f"The pretrained model's tokeniser does not know {share:.0%} of the {lang} pieces, so "
            "it cannot learn this text. Start from a model that covers this script."
        )
    if share:
        log.warning(f"{share:.2%} of the {lang} pieces are unknown to the model's tokeniser.")
