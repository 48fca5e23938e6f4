"""`on_mtloom.py WHAT ARGUMENTS...` runs `mtloom ARGUMENTS...`, with a stopwatch around WHAT."""

import gc
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from meter import PLAN, Meter

from mtloom.cli.main import main

meter = Meter()


def run_command() -> None:
    try:
        main()
    except SystemExit as ending:
        if ending.code:
            raise
    sys.stdout.flush()


def updates(size: Callable[[Any, Any], int]) -> None:
    import torch

    from mtloom.training.updater import Updater

    update = Updater.update

    def counted(self: Updater, batches: list[Any], *arguments: Any) -> Any:
        # The first updates compile. They are part of starting up, and share the GPU's memory.
        if meter.updates <= PLAN["starting"]:
            torch.cuda.empty_cache()
        if meter.updates == PLAN["starting"]:
            meter.wait_for_turn()
        loss = update(self, batches, *arguments)
        meter.updated(sum(size(self.task, examples) for examples in batches))
        return loss

    Updater.update = counted
    run_command()


def both_sides(task: Any, examples: Any) -> int:
    """Target tokens alone would make the rate depend on which batches a side happens to draw."""
    return task.size(examples) + int(task.pairs.source_lengths[examples].sum())


def after_loading(module: str, name: str) -> Callable[[], None]:
    """Each stretch is one command, from when its model is loaded to its last line of output."""

    def repeat() -> None:
        model = getattr(import_module(module), name)
        load = model.__init__

        def loaded(*arguments: Any, **options: Any) -> None:
            load(*arguments, **options)
            meter.begin()

        model.__init__ = loaded
        meter.wait_for_turn()
        for _ in range(PLAN["stretches"]):
            run_command()
            meter.work += PLAN["work"]
            meter.end()
            meter.command_ended()

    return repeat


def step() -> None:
    import mtloom.engines.translator  # noqa: F401  (imports are not paid again for each line)

    meter.wait_for_turn()
    with meter.stretch(PLAN["work"]):
        run_command()


def segmenter() -> None:
    from mtloom.text import thulac

    cut = thulac.cut

    def timed(lines: list[str], *options: Any) -> list[str]:
        if not meter.stretches:
            cut([""] * thulac._kernels.worth_compiling, *options)  # loads the model and numba
        with meter.stretch(sum(map(len, lines))):
            return cut(lines, *options)

    thulac.cut = timed
    meter.wait_for_turn()
    run_command()


if __name__ == "__main__":
    gc.set_threshold(500_000)  # as `main` does before the imports that come early here
    {
        "pairs": lambda: updates(both_sides),
        "rows": lambda: updates(lambda task, examples: len(examples)),
        "translator": after_loading("mtloom.engines.translator", "Translator"),
        "estimator": after_loading("mtloom.qe.quality_estimator", "QualityEstimator"),
        "step": step,
        "segmenter": segmenter,
    }[sys.argv.pop(1)]()
    meter.finish()
