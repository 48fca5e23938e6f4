"""A transformers translation model (Marian, M2M-100, NLLB, mBART, T5) as an engine."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import torch
import transformers

from mtloom.engine import Engine, count_changed_numbers
from mtloom.engines.direction import Direction
from mtloom.engines.memory import translate_once
from mtloom.engines.tokenizer import load_tokenizer
from mtloom.errors import UserError
from mtloom.files import read_lines, write_lines
from mtloom.hashing import digest_path
from mtloom.job import Job
from mtloom.lines.hypotheses import Hypothesis
from mtloom.lines.line_engine import LineEngine, Lists
from mtloom.lines.sentences import join_sentences
from mtloom.lines.spans import SpanFinder
from mtloom.progress import log
from mtloom.settings.nmt import Search
from mtloom.settings.training import Precision
from mtloom.text.normalize import normalize, single_spaced
from mtloom.text.punctuation import restore_full_width
from mtloom.text.spelling import spelling_of
from mtloom.training.device import Device, job_device
from mtloom.training.gpu_memory import MemoryShortage, is_out_of_memory, needing_memory

MAX_PIECES = 500
# In the config of a model that we fine-tuned, which has therefore learnt normalised text.
NORMALIZING_KEY = "mtloom_normalizing"


def fetch_model(name: str, model: Path) -> None:
    """Copy a hub model or a folder, so that later jobs and model folders need no network."""
    for part in load_pretrained(name):
        part.save_pretrained(model)


class Pretrained:
    """`prefix` and `languages` are the settings. `keep_start` keeps the decoder's first token."""

    is_raw, seed, lines_at_once = True, 0, 4096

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
        self.src, self.tgt, self.search = src, tgt, search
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

    def for_lines(self) -> LineEngine:
        """As `Translator` uses it: sentence by sentence, with protected text."""
        spans = SpanFinder(self.src, self.tgt, self.reads, self.writes)
        return LineEngine(partial(self.propose, search=self.search), self.src, spans)

    def __call__(self, sentences: Sequence[str]) -> Iterator[dict[str, str]]:
        for ready in self.propose(sentences, self.search):
            yield {sentence: best.text for sentence, (best,) in ready.items()}

    def propose(
        self,
        sentences: Sequence[str],
        search: Search,
        seed: int = 0,
        count: int = 1,
        workers: int = 0,
    ) -> Iterator[Lists]:
        if count > 1 or search.sample_from or search.match_weight:
            raise UserError("A transformers model gives one translation, from a plain beam search.")
        waiting = sorted(sentences, key=len)
        while batch := waiting[: self.batch_size]:
            try:
                texts = self._translate(batch, search)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise MemoryShortage("The search for a single sentence") from None
                self.batch_size = len(batch) // 2
                log.info("GPU memory is short: halving the batches.")
                continue
            del waiting[: len(batch)]
            yield {x: [Hypothesis(self._finished(y), 0)] for x, y in zip(batch, texts, strict=True)}

    def score(
        self, sources: Sequence[str], translations: Sequence[str], search: Search
    ) -> NoReturn:
        raise UserError("Only our own models score given translations.")

    def reads(self, word: str) -> bool:
        return self.tokenizer.unk_token_id not in self.tokenizer(self._prepared(word))["input_ids"]

    def writes(self, word: str) -> bool:
        return self.tokenizer.unk_token_id not in self.target_pieces([word])[0]

    def source_ids(self, lines: list[str]) -> list[list[int]]:
        return self.tokenizer([self.prefix + self._prepared(line) for line in lines])["input_ids"]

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

    def _prepared(self, source: str) -> str:
        version = getattr(self.model.config, NORMALIZING_KEY, None)
        return normalize(source, self.src, version) if version else source

    def _finished(self, translation: str) -> str:
        text = single_spaced(translation, self.spelling)
        is_folded = self.tgt == "zh" and hasattr(self.model.config, NORMALIZING_KEY)
        return restore_full_width(text) if is_folded else text

    def _translate(self, batch: list[str], search: Search) -> list[str]:
        """A sentence that is too long for the model is translated in halves."""
        ids = self.source_ids(batch)
        if max(map(len, ids)) > MAX_PIECES:
            parts = (
                _halves(x) if len(y) > MAX_PIECES else [x] for x, y in zip(batch, ids, strict=True)
            )
            return [join_sentences(self._translate(own, search)) for own in parts]
        inputs = self.tokenizer.pad({"input_ids": ids}, return_tensors="pt").to(self.device.place)
        penalty = {"length_penalty": search.length_penalty} if search.beam > 1 else {}
        with torch.inference_mode():
            outputs = self.model.generate(
                input_ids=inputs["input_ids"],
                attention_mask=inputs["attention_mask"],
                max_new_tokens=min(MAX_PIECES, 3 * inputs["input_ids"].size(1) + 16),
                num_beams=search.beam,
                **penalty | self.options,
            )
        return self.tokenizer.batch_decode(outputs, skip_special_tokens=True)


def _halves(sentence: str) -> list[str]:
    if (middle := len(sentence) // 2) == 0:
        raise UserError(f"The `prefix` is longer than the model's {MAX_PIECES} pieces.")
    cut = max(sentence.rfind(" ", middle // 2 + 1, middle + 1), 0) or middle
    return [sentence[:cut], sentence[cut:]]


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
    def start() -> Engine:
        device = job_device(job, precision)
        return Pretrained(model, src, tgt, search, device, prefix, languages).for_lines()

    identity: list[Any] = [digest_path(model), src, tgt, search, precision]
    if prefix is not None or languages:
        identity += [prefix, languages]
    memories = job.memories
    memory = memories.folder("transformers", identity)
    lines = list(read_lines(text))
    found = translate_once(lines, start, memory, "all", memories.code, memories.afresh)
    count_changed_numbers(lines, found, logging.INFO)
    write_lines(translation, found)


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
