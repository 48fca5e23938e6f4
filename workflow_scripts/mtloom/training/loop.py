"""The one training loop: translation, quality estimation and masked-LM adaptation all run here.

Batches, dropout and the rate are functions of the seed and the update's number, so a resumed run
needs only the optimiser's state to equal an uninterrupted one.
"""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import count, islice
from typing import Any

import numpy as np
import torch
import torch.distributed as distributed

from mtloom.errors import UserError
from mtloom.files import chunks
from mtloom.hashing import hash_text
from mtloom.job import Job
from mtloom.progress import curve_point, log, progress
from mtloom.settings.training import Schedule
from mtloom.training.compiling import compile_layers
from mtloom.training.device import Device
from mtloom.training.gpu_memory import MemoryShortage, needing_memory
from mtloom.training.optimizer import Optimizer
from mtloom.training.run_folder import RunFolder, Validation
from mtloom.training.task import Task
from mtloom.training.updater import Updater
from mtloom.training.weights import place_model


@dataclass(frozen=True)
class Trainer:
    """Trains stages for one job. Each stage has its own state and its own best checkpoint."""

    job: Job
    device: Device
    seed: int

    @needing_memory("The model with its optimiser's state")
    def train(
        self, stage: str, task: Task, schedule: Schedule, keep_best: int = 1, keep_last: int = 0
    ) -> RunFolder:
        device, compute = self.device, self.job.compute
        optimizer = Optimizer(task.model, schedule, device)
        place_model(task.model, device)
        run = RunFolder(self.job.scratch / stage, keep_best, keep_last, writes=device.rank == 0)
        update, loss_so_far = run.resume(optimizer)
        loss = optimizer.master.new_tensor(loss_so_far)

        per_epoch = len(self._epoch(task, 0))
        epoch_updates = math.ceil(per_epoch / schedule.accumulate)
        total = min(schedule.updates, math.ceil((schedule.epochs or 1e9) * epoch_updates))
        is_long = total * schedule.accumulate >= compute.compile_from
        plainly = compile_layers(task.model, wanted=device.is_gpu and is_long)
        updater = Updater(task, optimizer, compute.graphs)
        batches = chunks(
            self._batches(task, update * schedule.accumulate, per_epoch), schedule.accumulate
        )
        log.info(
            "%s: %s up to update %d, on %s.",
            stage,
            f"resuming at {update}" if update else "training",
            total,
            device,
        )

        task.model.train()
        saved_at = time.monotonic()
        with _stop_requests() as stop, progress(None, stage, "updates", total, update) as bar:
            while update < total and run.validations_since_best() < (schedule.patience or math.inf):
                update += 1
                seed = hash_text(f"{stage} {update} {device.rank}", self.seed)
                loss += updater.update(next(batches), learning_rate(schedule, update, total), seed)
                bar.update()
                if update % (schedule.validate_every or epoch_updates) == 0 or update == total:
                    with plainly():
                        self._validate(stage, updater, run, update, loss.item())
                    loss.zero_()
                # Ranks can only agree by waiting for each other, so they do it seldom.
                if device.ranks == 1 or update % 10 == 0:
                    stopping = self._as_rank_0(stop.is_set())
                    if stopping or time.monotonic() - saved_at >= compute.save_minutes * 60:
                        run.save(optimizer, update, loss.item())
                        saved_at = time.monotonic()
                    if stopping:
                        self._wait_for_all()  # the first rank to fail ends the others
                        raise Interrupted(f"Saved at update {update}. Run again to continue.")
        # A later stage of this job may be interrupted, and this one must then not be redone.
        run.save(optimizer, update, 0)
        self._wait_for_all()
        log.info("%s: finished after %d updates.", stage, update)
        return run

    def _epoch(self, task: Task, number: int) -> list[np.ndarray]:
        return task.epoch(np.random.default_rng([self.seed, number]))

    def _batches(self, task: Task, done: int, per_epoch: int) -> Iterator[np.ndarray]:
        epochs = (self._epoch(task, number) for number in count(done // per_epoch))
        return islice((batch for epoch in epochs for batch in epoch), done % per_epoch, None)

    def _validate(
        self, stage: str, updater: Updater, run: RunFolder, update: int, loss: float
    ) -> None:
        task, optimizer = updater.task, updater.optimizer
        loss *= self.device.ranks / (update - (run.history[-1].update if run.history else 0))
        if not math.isfinite(self._as_rank_0(loss)):
            raise UserError(f"{stage} diverged before update {update}. Lower its learning_rate.")
        task.model.eval()
        score = self._as_rank_0(_score(updater))
        task.model.train()
        run.record(Validation(update, loss, score if math.isfinite(score) else None), optimizer)
        log.info(
            f"{stage}: update {update}, loss {loss:.3f}, {task.measure} {score:.4f}",
            extra=curve_point(stage, update, loss, task.measure, score),
        )

    def _wait_for_all(self) -> None:
        if self.device.ranks > 1:
            distributed.barrier()

    def _as_rank_0(self, value: float) -> float:
        if self.device.ranks == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64, device=self.device.place)
        distributed.broadcast(shared, 0)
        return shared.item()


class Interrupted(UserError):
    """A signal stopped the run, after its state was saved."""


def learning_rate(schedule: Schedule, update: int, total: int) -> float:
    """The rate of an update, counting from 1."""
    if update <= schedule.warmup:
        return schedule.learning_rate * update / schedule.warmup
    remaining = {
        "inverse_sqrt": math.sqrt(max(schedule.warmup, 1) / update),
        "linear": (total + 1 - update) / (total - schedule.warmup),
        "constant": 1,
    }
    return schedule.learning_rate * remaining[schedule.decay]


def learning_curve(measure: str, run: RunFolder) -> dict[str, Any]:
    """A stage's history, as the report reads it."""
    return {"measure": measure, "validations": [asdict(entry) for entry in run.history]}


def _score(updater: Updater) -> float:
    """A task makes its own batches smaller. If that is not enough, the graphs' memory is freed."""
    while True:
        try:
            with torch.no_grad(), needing_memory("Validation"):
                return updater.task.validate()
        except MemoryShortage:
            if not updater.give_up_graphs():
                raise
        torch.cuda.empty_cache()


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """SLURM sends SIGTERM before it kills a job, and Ctrl-C deserves a save too."""
    stop = threading.Event()
    numbers = (signal.SIGTERM, signal.SIGINT)
    before = [signal.signal(number, lambda *_: stop.set()) for number in numbers]
    try:
        yield stop
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
