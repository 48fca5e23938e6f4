import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from experiment import DETAIL, Experiment

# Tests run side by side, and their tensors are too small to share among threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Each of their thousands of jobs would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ |= DETAIL

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Other people's data and expected values, kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("../shared is missing")
    return folder


@pytest.fixture(scope="session")
def mtloom():
    """Run the command as a user does."""

    def run(*arguments, stdin="", check=True, **options):
        command = [sys.executable, "-m", "mtloom", *map(str, arguments)]
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, **options)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        assert not check or done.returncode == 0, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory):
    """The sample at a tenth of its size. Copy it before changing it."""
    from mtloom.sample.generate import generate

    folder = tmp_path_factory.mktemp("tiny") / "data"
    generate(folder, seed=1, scale=0.1)
    return folder


@pytest.fixture(scope="session")
def tiny_xlmr(tmp_path_factory, tiny_data):
    """A random XLM-R as transformers saves one, whose pieces are the sample's characters."""
    import torch
    import transformers

    text = "".join(path.read_text() for path in sorted(tiny_data.glob("qe/*/train.*")))
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *sorted(set("".join(text.split()))), "<mask>"]
    config = transformers.XLMRobertaConfig(
        vocab_size=len(pieces),
        hidden_size=16,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=130,
        type_vocab_size=1,
        initializer_range=0.2,
    )
    folder = tmp_path_factory.mktemp("xlmr")
    torch.manual_seed(0)
    transformers.XLMRobertaForMaskedLM(config).save_pretrained(folder)
    transformers.XLMRobertaTokenizer(vocab=[(x, -1.0) for x in pieces]).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def new_experiment(tmp_path_factory, tiny_data, tiny_xlmr):
    """Makes an `Experiment` with its own copy of the tiny data."""
    return lambda name="experiment": Experiment(tmp_path_factory.mktemp(name), tiny_data, tiny_xlmr)
