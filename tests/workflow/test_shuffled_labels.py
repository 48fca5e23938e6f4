"""If any member scored rows that it trained on, it would seem to predict even noise."""

import shutil

import numpy as np

from experiment import BRIEF
from mtloom import QualityEstimator
from mtloom.files import write_lines
from mtloom.sample.generate import generate
from mtloom.scoring.correlation import pearson
from mtloom.scoring.hter import hter


def test_with_shuffled_labels_the_ensembles_dev_pearson_is_near_zero(new_experiment):
    experiment = new_experiment()
    shutil.rmtree(experiment.data)
    generate(experiment.data, seed=2, scale=0.3)
    folder = experiment.data / "qe/en-zh"
    for path in [*folder.glob("test.*"), *folder.glob("train.mt.*")]:
        path.unlink()
    for column in ("src", "mt", "pe"):  # the larger set becomes dev
        train, dev = (experiment.lines(folder / f"{name}.{column}") for name in ("train", "dev"))
        write_lines(folder / f"train.{column}", dev)
        write_lines(folder / f"dev.{column}", train)
    for name in ("train", "dev"):
        true = hter(*(experiment.lines(folder / f"{name}.{x}") for x in ("mt", "pe")), "char")
        labels = np.random.default_rng(0).permutation(true)
        write_lines(folder / f"{name}.hter", map(str, labels))
    # Enough training to learn noise by heart, and no early stop.
    training = {"updates": 500, "epochs": None, "batch_size": 64, "learning_rate": 0.01}
    experiment.set(
        {
            "qe.estimator": {
                "hidden": 64,
                "dropout": 0,
                "training": training | {"validate_every": 500},
            }
        }
    )
    experiment.set({f"qe.{kind}.fine_tuning.updates": 0 for kind in ("xlmr", "encdec")})
    shown = experiment.run("results/qe_en_zh_ensemble.tsv", environment=BRIEF).output

    (dev,) = experiment.table("results/qe_en_zh_ensemble.tsv")
    assert abs(float(dev["pearson"])) < 0.15
    assert len(shown.splitlines()) <= 80 and "train_qe×4" in shown
    scores, _, files = shown.partition("\nFiles\n")
    assert scores.split()[-4:] == ["Pearson", "dev", "qe_en_zh_ensemble", dev["pearson"]]
    assert "  results/models/qe_en_zh_ensemble\n" in files
    estimator = QualityEstimator(experiment.folder / "results/models/qe_en_zh_ensemble")
    leaked = estimator.estimate(*(experiment.lines(folder / f"dev.{x}") for x in ("src", "mt")))
    assert pearson([found.score for found in leaked], labels) > 0.4
