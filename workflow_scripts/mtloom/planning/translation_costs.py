"""The cost of training translation models, from a sample of their text."""

import math
import random
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mtloom.corpus.data_folder import DataFolder
from mtloom.corpus.ingest import mono_lines, parallel_units
from mtloom.corpus.names import split_of_sets
from mtloom.files import write_lines
from mtloom.nmt.model import TranslationModel
from mtloom.nmt.validation import MAX_PAIRS
from mtloom.planning.cost import STARTING_SECONDS, WEIGHT_BYTES, Cost, most_updates
from mtloom.planning.networks import Network, pretrained_network
from mtloom.planning.stopwatch import outline, parameters, products, seconds_a_product
from mtloom.recipes.book import MONO, REAL
from mtloom.recipes.nmt_graph import NmtGraph
from mtloom.recipes.nmt_nodes import Model, Pairing, Trained, Tuned
from mtloom.recipes.vocabularies import SIDES, Inherited
from mtloom.text.codec import Codec
from mtloom.text.normalize import normalize
from mtloom.text.prepare import Side, learn_codecs, usual_merges
from mtloom.text.segmenter import Segmenter
from mtloom.training.device import Device

SAMPLE_LINES, MEASURED_LINES = 10_000, 500
# A batch counts its longer side, which varies from pair to pair, and its padding.
PADDING = 1.15


class Sample(NamedTuple):
    total: int
    lines: list[str]

    @classmethod
    def of(cls, lines: Iterable[str], lang: str) -> Sample:
        draw, kept, count = random.Random(0), [], 0
        for count, line in enumerate(lines, 1):
            if count <= SAMPLE_LINES:
                kept.append(line)
            elif (place := draw.randrange(count)) < SAMPLE_LINES:
                kept[place] = line
        draw.shuffle(kept)
        return cls(count, [normalize(line[:1000], lang) for line in kept])


class TranslationCosts:
    def __init__(self, graph: NmtGraph, folder: DataFolder, scratch: Path, device: Device) -> None:
        self.graph, self.folder, self.scratch, self.device = graph, folder, scratch, device
        self.sample, self.codec = cache(self._sample), cache(self._codec)

    def outline(self, model: Model) -> TranslationModel:
        sizes = [self.codec(side, model.vocabularies[side])[1] for side in SIDES]
        return outline(model.architecture, *(sizes[::-1] if model.reverse else sizes))

    def cost(self, model: Trained | Tuned) -> Cost:
        training, network = model.training, self.network(model)
        lines, tokens = {}, dict.fromkeys(("real", "back", "distilled"), 0.0)
        for number, corpus in enumerate(model.corpora):
            lines[number], pieces = self._size(network, corpus)
            tokens[model.role(corpus)] += lines[number] * pieces
        if tokens["real"] and tokens["back"]:
            tokens["real"] *= model.upsample or max(1, round(tokens["back"] / tokens["real"]))
        batches = math.ceil(PADDING * sum(tokens.values()) / training.batch_tokens)
        updates, passes, validations = most_updates(training, batches)

        # Greedy search costs a token about as much as training does.
        dev_lines, dev_pieces = self._size(network, Pairing(dict.fromkeys(SIDES, "dev"), {}))
        work = passes * sum(tokens.values()) + validations * min(dev_lines, MAX_PAIRS) * dev_pieces
        rate = seconds_a_product(
            network.sizes, network.vocabulary, training.batch_tokens, self.device
        )
        size = network.parameters
        seconds = STARTING_SECONDS + work * network.products * rate
        kept = WEIGHT_BYTES * size * (1 + getattr(model, "keep_last", 0))
        return Cost(model.row, sum(lines.values()), updates, passes, size, size, seconds, kept)

    def network(self, model: Model | Tuned) -> Network:
        if isinstance(model, Tuned):
            return pretrained_network(model.told.model or "", self.graph.supply.started_in)
        shape = self.outline(model)
        encoders = {x: self.codec(x, model.vocabularies[x])[0].encode for x in SIDES}
        vocabulary = shape.decoder.embedding.num_embeddings
        return Network(model.architecture, vocabulary, parameters(shape), products(shape), encoders)

    def _size(self, network: Network, corpus: Pairing) -> tuple[int, float]:
        """Lines, and the mean pieces of their longer side. A synthetic side counts as its other."""
        samples = {x: self.sample(corpus.texts[x], x) for x in SIDES if x != corpus.made}
        encoded = (network.encoders[x](own.lines[:MEASURED_LINES]) for x, own in samples.items())
        pieces = max(sum(map(len, lines)) / max(1, len(lines)) for lines in encoded)
        return min(own.total for own in samples.values()), pieces + 1

    def _sample(self, text: str, side: str) -> Sample:
        graph, lang = self.graph, self.graph.languages[side]
        if text == MONO:
            return Sample.of(mono_lines(self.folder, lang), lang)
        sieves = graph.corpora.sieves
        if sieve := sieves.get(text) or sieves.get(f"{text}.{side}"):
            whole = self.sample(sieve.texts[side], side)
            return whole._replace(total=math.ceil(sieve.keep * whole.total))
        if corpus := graph.corpora.get(text):  # real text stands in for what an engine will write
            (read,) = (x for x in SIDES if x != side)
            return self.sample(REAL, side)._replace(
                total=self.sample(corpus.texts[read], read).total
            )
        split = {REAL: "train", "dev": "dev"}.get(text) or split_of_sets([text])
        units = parallel_units(
            self.folder.parallel(graph.src, graph.tgt), split, graph.settings.seed
        )
        return Sample.of((unit[lang][0] for unit in units), lang)

    def _codec(self, side: str, name: str) -> tuple[Codec, int]:
        """Learnt from the samples, with the size that the whole text would give it."""
        found, largest = (
            self.graph.vocabularies.sides[side][name],
            self.graph.settings.text.max_vocabulary,
        )
        if isinstance(found, Inherited):
            return (codec := Codec.load(found.folder)), len(codec)
        if found.bases:
            return self.codec(side, found.bases[side])
        sides, words = [], 0.0
        for each, unit in found.units.items():
            lang, samples = (
                self.graph.languages[each],
                [self.sample(x, each) for x in found.texts[each]],
            )
            write_lines(self.scratch / each, (line for x in samples for line in x.lines))
            sides.append(Side([self.scratch / each], lang, unit))
            words += sum(x.total * _words(lang, x) for x in samples) if unit == "bpe" else 0
        merges = usual_merges(round(words)) if found.merges is None else found.merges
        codec = dict(zip(found.units, learn_codecs(sides, merges, largest), strict=True))[side]
        is_partial = any(self.sample(x, side).total > SAMPLE_LINES for x in found.texts[side])
        unmade = merges - len(codec.codes.merges) if codec.codes and is_partial else 0
        return codec, min(largest, len(codec) + unmade)


def _words(lang: str, sample: Sample) -> float:
    split = list(Segmenter(lang, "bpe").words(sample.lines[:MEASURED_LINES]))
    return sum(map(len, split)) / max(1, len(split))
