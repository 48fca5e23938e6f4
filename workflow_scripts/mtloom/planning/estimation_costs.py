"""The cost of training QE models, from the lengths of their rows."""

import math
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mtloom.corpus.data_folder import DataFolder
from mtloom.corpus.ingest import qe_rows
from mtloom.files import read_json
from mtloom.model_folder import MANIFEST
from mtloom.nmt.model import TranslationModel
from mtloom.planning.cost import STARTING_SECONDS, WEIGHT_BYTES, Cost, most_updates
from mtloom.planning.stopwatch import outline, parameters, seconds_a_product, seconds_an_adam_step
from mtloom.qe.compact_states import BYTES_A_NUMBER, MOST_EXACT_ROWS
from mtloom.recipes.nmt_nodes import Model
from mtloom.recipes.paths import GIVEN
from mtloom.recipes.qe_graph import QeGraph
from mtloom.recipes.qe_nodes import Adaptation, Base, Encoder, Features, Pool, Run
from mtloom.settings.nmt import Architecture
from mtloom.settings.qe import QeTraining
from mtloom.text.languages import HAN
from mtloom.text.piece_table import PieceTable
from mtloom.training.device import Device
from mtloom.workflow.data import model_files

# Near XLM-R's pieces of ordinary text, which spares the plan its tokeniser.
PIECES_A_HAN, PIECES_A_CHARACTER = 0.75, 0.3
SECONDS_AN_UPDATE = 0.001
_HAN = re.compile(f"[{HAN}]")


class Network(NamedTuple):
    sizes: Architecture
    parameters: int
    trained: int
    source_products: int
    """The trained weights by which each token of a source is multiplied."""
    target_products: int


class EstimationCosts:
    def __init__(
        self,
        graph: QeGraph,
        folder: DataFolder,
        translation: Callable[[Model], TranslationModel],
        device: Device,
    ) -> None:
        self.graph, self.folder, self.translation, self.device = graph, folder, translation, device
        self.lengths = cache(self._lengths)

    def run(self, run: Run) -> Cost:
        network, folds = self.network(run.base), self.graph.folds[run.folds].count
        rows, dev = self._pooled(run.pool), len(self.lengths("dev"))
        held_out = round(len(rows) / folds) if folds else dev
        examples = max(1, len(rows) - held_out)
        if run.estimator:  # every text of a batch is padded to the longest
            length = rows.max(1).mean()
            work = length * (network.source_products + len(run.features) * network.target_products)
            head = network.sizes.width * (3 * len(run.features) + 1) * run.estimator.hidden
        else:
            work, head = (rows @ (1, 1 + bool(run.engine))).mean() * network.source_products, 0
        stages = [(run.training, work + head, network.trained + head)]
        if run.estimator and not run.parent:
            stages.append((run.estimator.training, head, head))
        figures = [self._stage(*stage, network, examples, held_out) for stage in stages]
        updates, passes, seconds = np.sum(figures, axis=0)
        row, trained = run.system.partition(".")[0], network.trained + head
        kept = WEIGHT_BYTES * trained * self.graph.qe.best_checkpoints
        sizes = network.parameters + head, trained
        return Cost(row, examples, int(updates), passes, *sizes, STARTING_SECONDS + seconds, kept)

    def adaptation(self, adaptation: Adaptation) -> Cost:
        run = next(run for run in self.graph.runs.values() if run.base.origin == adaptation)
        whole = self.network(Base("xlmr", "", None, None, run.base.encoder))
        trained = self.network(
            Base("xlmr", "", adaptation.frozen_layers, None, run.base.encoder)
        ).trained
        texts = self.lengths(adaptation.split).ravel()
        # A seventh of the pieces are predicted, over the whole vocabulary.
        table = whole.parameters - whole.source_products
        work = texts.mean() * (whole.source_products + table / 7)
        updates, passes, seconds = self._stage(
            adaptation.training, work, trained, whole, len(texts), 0
        )
        sizes, kept = (whole.parameters, trained), WEIGHT_BYTES * whole.parameters
        return Cost(
            run.system, len(texts), updates, passes, *sizes, STARTING_SECONDS + seconds, kept
        )

    def feature_bytes(self, features: Features) -> float:
        if features.base.frozen_layers is None:
            return 0
        rows = self._pooled(features.pool)
        tokens = rows[:, 1].sum() if features.engine else rows.sum()
        size = BYTES_A_NUMBER if len(rows) > MOST_EXACT_ROWS else self.device.dtype.itemsize
        return float(tokens * self.network(features.base).sizes.width * size)

    def network(self, base: Base) -> Network:
        given = {self.graph.at(GIVEN, name=name): x for name, x in self.graph.given.items()}
        folder = (x := given.get(base.path)) and x.folder / x.part
        manifest = read_json(folder / MANIFEST) if folder else {}
        if base.kind == "encdec":
            if folder:
                tables = (len(PieceTable.load(folder / side)) for side in ("source", "target"))
                model = outline(Architecture(**manifest["members"][0]), *tables)
            else:
                assert isinstance(base.origin, Model)
                model = self.translation(base.origin)
            encoder, decoder = parameters(model.encoder.layers), parameters(model.decoder.layers)
            return Network(model.sizes, parameters(model), parameters(model), encoder, decoder)
        if base.encoder:
            sizes, vocabulary = _encoder(base.encoder, self.graph.supply.started_in)
        else:
            sizes, vocabulary = Architecture(**manifest["architecture"]), manifest["vocabulary"]
        whole = _whole(sizes, vocabulary)
        tuned = parameters(outline(sizes, 1, 1).encoder.layers[base.frozen_layers :])
        return Network(sizes, whole, whole if base.frozen_layers is None else tuned, tuned, tuned)

    def _stage(
        self,
        schedule: QeTraining,
        work: float,
        trained: int,
        network: Network,
        rows: int,
        held_out: int,
    ) -> tuple[int, float, float]:
        """Updates, passes and seconds. `work` is the products of one row."""
        updates, passes, validations = most_updates(schedule, math.ceil(rows / schedule.batch_size))
        rate = seconds_a_product(network.sizes, 16, 32 * schedule.batch_size, self.device)
        an_update = SECONDS_AN_UPDATE + trained * seconds_an_adam_step(self.device)
        judged = passes * rows + validations * held_out / 3
        return updates, passes, judged * work * rate + updates * an_update

    def _pooled(self, pool: Pool) -> np.ndarray:
        return np.concatenate([self.lengths(split) for split in pool])

    def _lengths(self, split: str) -> np.ndarray:
        """[rows, 2] pieces of source and translation."""
        graph, sets = self.graph, self.folder.qe(self.graph.src, self.graph.tgt)
        if given := graph.augmented.get(split):
            if (keys := graph.declared.corpora[split]).spoil:
                return np.resize(
                    self.lengths(given), (round(keys.share * len(self.lengths(given))), 2)
                )
            return self.lengths(given).repeat(len(sets.other_engines(given)), axis=0)
        rows = qe_rows(sets, split, graph.settings.seed)
        return np.array([[_pieces(row["src"]), _pieces(row["mt"])] for _, row in rows])


def _pieces(text: str) -> float:
    han, characters = len(_HAN.findall(text)), len("".join(text.split()))
    return 2 + PIECES_A_HAN * han + PIECES_A_CHARACTER * (characters - han)


def encoder_parameters(encoder: Encoder, started_in: Path) -> int:
    return _whole(*_encoder(encoder, started_in))


def _whole(sizes: Architecture, vocabulary: int) -> int:
    return parameters(outline(sizes, vocabulary, 1).encoder)


@cache
def _encoder(encoder: Encoder, started_in: Path) -> tuple[Architecture, int]:
    """Its sizes and its vocabulary's. Of a hub model, only the configuration is fetched."""
    from mtloom.qe.encoder.fetching import encoder_config, encoder_sizes

    config = encoder_config(model_files(encoder.model, started_in)[0], encoder.layers)
    return encoder_sizes(config), config.vocab_size
