"""`on_fairseq.py train ARGUMENTS...` runs fairseq-train; likewise generate and preprocess."""

import sys
from importlib import import_module
from typing import Any

import old_fairseq  # noqa: F401

# isort: split
from fairseq.tasks import FairseqTask
from fairseq.trainer import Trainer
from meter import Meter

meter = Meter("fairseq", "torch")
train_step, inference_step = Trainer.train_step, FairseqTask.inference_step


def counted_update(trainer: Trainer, samples: list[Any]) -> Any:
    if not meter.updates:
        meter.wait_for_turn()
    report = train_step(trainer, samples)
    meter.updated(sum(x["ntokens"] + int(x["net_input"]["src_lengths"].sum()) for x in samples))
    return report


def timed_search(task: FairseqTask, generator: Any, models: Any, sample: Any, **more: Any) -> Any:
    """This is what fairseq's own timer covers."""
    if not meter.stretches:
        meter.wait_for_turn()
    with meter.stretch(len(sample["id"])):
        return inference_step(task, generator, models, sample, **more)


if __name__ == "__main__":
    Trainer.train_step, FairseqTask.inference_step = counted_update, timed_search
    command = sys.argv.pop(1)
    import_module(f"fairseq_cli.{command}").cli_main()
    if command != "preprocess":
        meter.finish()
