"""How much of the machine a job may use."""

import ctypes
import os
import platform
from pathlib import Path


def allowed_cores() -> int:
    """The rule's `threads`, which Snakemake passes as OMP_NUM_THREADS; else every usable core."""
    if threads := os.environ.get("OMP_NUM_THREADS"):
        return max(1, int(threads.split(",")[0]))
    return os.process_cpu_count() or 1


def reuse_freed_memory() -> None:
    """glibc hands large tensors back to the kernel; faulting them in again is a fifth of a step.

    This changes the whole process, so commands call it and the library does not. Call it before
    torch makes its first tensor.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # the numbers of these options in malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**31 - 1)
        libc.mallopt(mmap_max, 0)
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # torch then asks for huge pages
