import random
from dataclasses import replace

import pytest

from mtloom.files import write_json, write_lines, write_records
from mtloom.report.build import write_report
from mtloom.report.curves import Line
from mtloom.report.sets import RowFacts
from mtloom.scoring import estimation, translation
from mtloom.scoring.sheet import Scores, write_scores

MARKUP = '<img src="/leak" onerror="window.ran=1"><script>window.ran=1</script>{{ 7*7 }}'
UYGHUR = "Linux 12 نى ئاچتىم."
TEX = r"""50% & $x_1^2$ #1 {a} ~b \input{missing} [c] *d* `e` "f" --g '' <b>|é ^^5c \par"""
PROBLEMS = ["empty", "untranslated", "wrong language", "cut off", "unrelated or incomplete"]


class Handmade:
    """The inputs of a report, written without any training."""

    markup, uyghur, tex = MARKUP, UYGHUR, TEX

    def __init__(self, folder):
        self.folder = folder
        self.inputs, self.lines, self.good_labels = {}, {}, "auto"
        self.tagging, self.seeded = set(), set()
        self.facts = {
            "qe/en_zh/ensemble": RowFacts(
                "", "xlmr_pe", "0.6816", "A paper's Pearson", engine="nmt"
            ),
            "qe/en_zh/best": RowFacts(MARKUP, "ensemble"),
            "qe/zh_en/xlmr": RowFacts(published="0.5247", paper="A paper's Pearson"),
        }

    def path(self, argument, key):
        files = self.inputs.setdefault(argument, {})
        return files.setdefault(key, self.folder / f"{argument}-{len(files)}")

    def qe(self, pair="en_zh", splits=("dev", "test"), size=60, **noises):
        """Each row predicts the label with its own amount of noise; None is a constant."""
        generator = random.Random(1)
        for split in splits:
            key, labels = f"qe/{pair}/{split}", [generator.random() for _ in range(size)]
            rows = ({"src": f"{MARKUP} {n} " * 9, "mt": "好"} for n in range(size))
            write_records(self.path("sources", key), rows)
            write_records(self.path("truths", key), ({"label": label} for label in labels))
            for system, noise in noises.items():
                scores = [0.5 if noise is None else generator.gauss(x, noise) for x in labels]
                write_lines(self.path("predictions", f"{key}/{system}"), map(str, scores))

    def nmt(self, split="dev", system="transformer"):
        key, references = f"nmt/ug_zh/{split}", ["我打开了系统12。", "他今天没有来学校。"]
        write_lines(self.path("sources", key), [UYGHUR, "ئۇ كەلمىدى."])
        write_records(self.path("truths", key), ({"references": [x]} for x in references))
        write_lines(self.path("predictions", f"{key}/{system}"), [MARKUP, references[1]])

    def curve(self, key, scores, name="xlmr", parent=None):
        self.lines[key] = Line("chart", name, parent)
        points = [{"update": n, "training_loss": 1, "score": x} for n, x in enumerate(scores, 1)]
        stage = {"measure": "held-out Pearson", "validations": points}
        write_json(self.path("curves", key), {"estimator": stage})

    def review(self, leaked):
        counts = {"rows": 10, "equal_to_post_edit": leaked, "equal_to_translation": 1}
        write_json(self.path("reviews", "qe/en_zh/nmt"), counts)

    def problems(self, system, found, size=60):
        lines = (found.get(line, "") for line in range(size))
        write_lines(self.path("problems", f"qe/en_zh/test/{system}"), lines)

    def everything(self):
        """Each kind of table and chart, at its widest."""
        name = "W" * 64
        self.qe(ensemble=0.1, best=0.3, **{name: 9})
        self.facts[f"qe/en_zh/{name}"] = RowFacts(TEX, "best")
        self.facts["qe/en_zh/best"] = RowFacts(MARKUP, name)
        self.facts[f"nmt/ug_zh/{name}"] = RowFacts(TEX, "transformer", "39.32", TEX)
        self.tagging, self.seeded = {"best"}, {name}
        self.problems("best", dict(enumerate(PROBLEMS)))
        self.review(leaked=4)
        for split in ("dev", "test <img src=x onerror=ran=1>", "test_50% #{}"):
            self.nmt(split)
            self.nmt(split, name)
        for number in range(8):
            self.curve(f"qe/en_zh/{number}", [0.1, 0.2 + number / 10, 0.15], f"{name}{number}")
        self.job("a", "nmt.train:train", 3600)
        return self.build(synthetic=True)

    def job(self, name, step, seconds, gpus=0, finished=True, notes=1, **more):
        record = {"step": step, "seconds": seconds, "gpu_seconds": gpus * seconds}
        record |= {"settings": {}, "code": "", "memories": [], **more}
        write_json(self.folder / f"state/steps/{name}/record.json", record | {"finished": finished})
        for number in range(notes):
            note = {"folder": name, "outputs": [name]}
            write_json(self.folder / f"state/current/{name}-{number}.json", note)

    def score(self):
        rows = {}
        for key, path in self.inputs["predictions"].items():
            task, pair, split, system = key.split("/")
            sources, truth = (self.inputs[x][key.rpartition("/")[0]] for x in ("sources", "truths"))
            own = (
                estimation.measure_file(path, sources, truth, 1)
                if task == "qe"
                else translation.measure_file(path, truth, "zh", 1)
            )
            if system in self.tagging:
                own = replace(own, words={"mcc": 0.25, "f1_bad": 0.5, "f1_ok": 0.75})
            if system in self.seeded:
                higher = replace(own.main, value=own.main.value + 0.2)
                own = Scores.mean([own, replace(own, main=higher)])
            rows.setdefault(f"{task}/{pair}/{system}", {})[split] = own
        for key, scores in rows.items():
            write_scores(self.path("scores", key), scores)

    def build(self, synthetic=False):
        outputs = {name: self.folder / name for name in ("page", "markdown", "latex")}
        self.score()
        write_report(
            rows={key: self.facts.get(key, RowFacts()) for key in self.inputs["scores"]},
            synthetic=synthetic,
            settings={"data": MARKUP, "preset": "small", "seed": 1}
            | {"qe": {"good_labels": self.good_labels}},
            lines=self.lines,
            state=self.folder / "state",
            **self.inputs,
            **outputs,
        )
        self.page, self.markdown, self.latex = (path.read_text() for path in outputs.values())
        return self


@pytest.fixture
def report(tmp_path):
    return Handmade(tmp_path)


@pytest.fixture(scope="session")
def full_report(tmp_path_factory):
    return Handmade(tmp_path_factory.mktemp("report")).everything()
