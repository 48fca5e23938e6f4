"""Running out of GPU memory: smaller batches where they help, and else a message."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from mtloom.errors import UserError
from mtloom.progress import log

# The driver, NCCL, cuBLAS and cuDNN allocate outside torch, and have errors of their own.
SIGNS = ("out of memory", "_ALLOC_FAILED", "_ALLOCATION_FAILED")


class MemoryShortage(UserError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} does not fit in GPU memory. Free the GPU of other jobs (see "
            "compute.jobs_per_gpu), or use a larger GPU or a smaller model. The CPU is chosen with "
            "the setting `compute: {gpus: 0}` or the option --device cpu."
        )


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(sign in str(error) for sign in SIGNS)
    )


@contextmanager
def needing_memory(what: str) -> Iterator[None]:
    """For work that cannot be made smaller. `what` begins the message."""
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise MemoryShortage(what) from error
        raise


def in_fitting_parts[Result](
    work: Callable[[np.ndarray], Result], batches: Iterable[np.ndarray], what: str
) -> Iterator[tuple[np.ndarray, Result]]:
    """Each batch of row numbers with its `work`, in order.

    When one does not fit, it and all later ones are halved. `what` names the work on one row.
    """
    parts = 1
    for batch in batches:
        done = 0
        while done < len(batch):
            rows = batch[done : done + math.ceil(len(batch) / parts)]
            try:
                with needing_memory(what):
                    result = work(rows)
            except MemoryShortage:
                if len(rows) == 1:
                    raise
            else:
                done += len(rows)
                yield rows, result
                continue
            # Only here has the error let go of the failed try's tensors.
            torch.cuda.empty_cache()
            parts *= 2
            log.info("GPU memory is short: halving the batches.")
