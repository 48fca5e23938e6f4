"""One update, from its batches to the new weights."""

import math

import numpy as np
import torch
from torch import Tensor

from mtloom.progress import log
from mtloom.training.gpu_memory import MemoryShortage, needing_memory
from mtloom.training.gradients import Gradients
from mtloom.training.graphs import GraphError
from mtloom.training.optimizer import Optimizer
from mtloom.training.task import Task


class Updater:
    """Makes one update from its batches, however they must be split among ranks and in memory."""

    def __init__(self, task: Task, optimizer: Optimizer, graphs: bool) -> None:
        self.task, self.optimizer, self.device = task, optimizer, optimizer.device
        self.gradients = Gradients(task.loss, optimizer, graphs)
        self.parts = 1

    def update(self, batches: list[np.ndarray], rate: float, seed: int) -> Tensor:
        """Returns this rank's share of the mean loss."""
        size = sum(map(self.task.size, batches))
        ranks = self.device.ranks
        share = _split(batches, ranks // math.gcd(ranks, len(batches)))[self.device.rank :: ranks]
        while True:
            loss = self._accumulate_in_memory(share, seed)
            self.optimizer.update(rate, size)
            if not self.optimizer.wants_repeat():
                return loss / size

    def give_up_graphs(self, reason: str = "GPU memory is short") -> bool:
        """Whether there were any to give up."""
        if self.gradients.graphs is None:
            return False
        self.gradients.graphs = None
        log.info("%s: continuing without CUDA graphs.", reason)
        return True

    def _accumulate_in_memory(self, share: list[np.ndarray], seed: int) -> Tensor:
        while True:
            try:
                with needing_memory("Training on one example"):
                    return self._accumulate(_split(share, self.parts), seed)
            except GraphError as error:
                self.give_up_graphs(f"A graph failed ({error})")
            except MemoryShortage:
                if not self.give_up_graphs():
                    if self.parts >= max(map(len, share), default=0):
                        raise
                    self.parts *= 2
                    log.info(
                        "Memory is short: splitting each batch in %d. The updates are the same.",
                        self.parts,
                    )
            torch.cuda.empty_cache()

    def _accumulate(self, micro_batches: list[np.ndarray], seed: int) -> Tensor:
        generators = (
            torch.cuda.default_generators if self.device.is_gpu else [torch.default_generator]
        )
        generators[self.device.place.index or 0].manual_seed(seed)
        loss = self.optimizer.master.new_zeros(())
        # The first of several batches adds too, so that a shape needs only one graph.
        if adds := len(micro_batches) != 1:
            self.optimizer.gradient.zero_()
        # A part of a batch must not be padded back to the whole one's shape.
        fixed_shapes = self.device.is_gpu and self.parts == 1
        for examples in micro_batches:
            loss += self.gradients.compute(self.task.collate(examples, fixed_shapes), adds)
        return loss


def _split(batches: list[np.ndarray], parts: int) -> list[np.ndarray]:
    return [batch[part::parts] for batch in batches for part in range(min(parts, len(batch)))]
