"""A transformers translation model (Marian, M2M-100, NLLB, mBART, T5) as an engine."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from mtloom.engines.direction import Direction
from mtloom.engines.memory import translate_once
from mtloom.engines.tokenizer import load_tokenizer
from mtloom.errors import UserError
from mtloom.files import read_lines, write_lines
from mtloom.hashing import digest_path
from mtloom.job import Job
from mtloom.progress import log
from mtloom.settings.nmt import Search
from mtloom.settings.training import Precision
from mtloom.text.normalize import single_spaced
from mtloom.text.spelling import spelling_of
from mtloom.training.device import Device, job_device
from mtloom.training.gpu_memory import MemoryShortage, is_out_of_memory, needing_memory

MAX_PIECES = 500


def fetch_model(name: str, model: Path) -> None:
    """Copy a hub model or a folder, so that later jobs and model folders need no network."""
    for part in load_pretrained(name):
        part.save_pretrained(model)


class Pretrained:
    """`prefix` and `languages` are the settings. `keep_start` keeps the decoder's first token."""

    def __init__(
        self,
        folder: Path,
        src: str,
        tgt: str,
        search: Search,
        device: Device,
        prefix: str | None = None,
        languages: dict[str, str] | None = None,
        keep_start: bool = False,
    ) -> None:
        self.tokenizer, model = load_pretrained(str(folder))
        self.device, self.batch_size = device, 128 if device.is_gpu else 16
        self.options: dict[str, Any] = {"do_sample": False, "max_length": None}
        self.options["num_beams"] = search.beam
        if search.beam > 1:
            self.options["length_penalty"] = search.length_penalty
        self.spelling = spelling_of(tgt)
        direction = Direction(src, tgt, prefix, languages or {})
        self.prefix = direction.source_prefix(self.tokenizer, model.config)
        if self.prefix:
            log.info("Each source is given the prefix %r.", self.prefix)
        if hasattr(self.tokenizer, "src_lang"):  # a model of many languages must be told which
            self.tokenizer.src_lang, target, all_languages = direction.language_tokens(
                self.tokenizer
            )
            # The first mBART starts from the language's token. The others write it as their first.
            if model.generation_config.decoder_start_token_id in all_languages and not keep_start:
                self.options["decoder_start_token_id"] = target
            else:
                self.options["forced_bos_token_id"] = target
        with needing_memory("The transformers model"):
            self.model = model.to(device.place, device.dtype).eval()

    def __call__(self, sentences: Sequence[str]) -> Iterator[dict[str, str]]:
        waiting = sorted(sentences, key=len)
        while batch := waiting[: self.batch_size]:
            try:
                texts = self._translate(batch)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise MemoryShortage("The search for a single sentence") from None
                self.batch_size = len(batch) // 2
                log.info("GPU memory is short: halving the batches.")
                continue
            del waiting[: len(batch)]
            yield dict(zip(batch, (single_spaced(x, self.spelling) for x in texts), strict=True))

    def source_ids(self, lines: list[str]) -> list[list[int]]:
        return self.tokenizer([self.prefix + line for line in lines])["input_ids"]

    def target_ids(self, lines: list[str]) -> list[list[int]]:
        """As `generate` would write them, from the decoder's first token to the end."""
        usual = self.model.generation_config.decoder_start_token_id
        start = [self.options.get("decoder_start_token_id", usual)]
        if (language := self.options.get("forced_bos_token_id")) is not None:
            start.append(language)
        return [[*start, *ids, self.tokenizer.eos_token_id] for ids in self.target_pieces(lines)]

    def target_pieces(self, lines: list[str]) -> list[list[int]]:
        # Marian has a tokeniser for each side. A model of many languages has one for all.
        side = "text" if hasattr(self.tokenizer, "src_lang") else "text_target"
        return self.tokenizer(**{side: lines}, add_special_tokens=False)["input_ids"]

    def _translate(self, batch: list[str]) -> list[str]:
        inputs = self.tokenizer(
            [self.prefix + line for line in batch],
            return_tensors="pt",
            padding=True,
            truncation=True,
            max_length=MAX_PIECES,
        ).to(self.device.place)
        with torch.inference_mode():
            outputs = self.model.generate(
                input_ids=inputs["input_ids"],
                attention_mask=inputs["attention_mask"],
                max_new_tokens=min(MAX_PIECES, 3 * inputs["input_ids"].size(1) + 16),
                **self.options,
            )
        if cut := int((inputs["attention_mask"].sum(1) == MAX_PIECES).sum()):
            log.warning("%d sources are cut to their first %d pieces.", cut, MAX_PIECES)
        return self.tokenizer.batch_decode(outputs, skip_special_tokens=True)


def translate_text(
    *,
    model: Path,
    text: Path,
    src: str,
    tgt: str,
    search: Search,
    prefix: str | None = None,
    languages: dict[str, str] | None = None,
    precision: Precision,
    translation: Path,
    job: Job,
) -> None:
    def start() -> Pretrained:
        return Pretrained(model, src, tgt, search, job_device(job, precision), prefix, languages)

    identity: list[Any] = [digest_path(model), src, tgt, search, precision]
    if prefix is not None or languages:
        identity += [prefix, languages]
    memories = job.memories
    memory = memories.folder("transformers", identity)
    lines = list(read_lines(text))
    write_lines(
        translation, translate_once(lines, start, memory, "all", memories.code, memories.afresh)
    )


def load_pretrained(name: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"{name} is no folder or hub name of a transformers translation model: "
            f"{str(error).splitlines()[0]}"
        ) from error
    return load_tokenizer(name, "The transformers model"), model
