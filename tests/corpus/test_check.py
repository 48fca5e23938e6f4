import pytest

from mtloom.corpus.audit import audit_folder
from mtloom.corpus.data_folder import DataFolder
from mtloom.recipes.graph import Graph
from mtloom.settings.load import load_settings
from mtloom.workflow.targets import possible_targets

ROWS = [f"Room {n},{n}号房,{n}号房间" for n in range(12)]
QE = {"qe/en-zh/train.csv": "\n".join(["src,mt,pe", *ROWS])}
PSEUDO_PE = {"qe/en-zh/train.csv": "src,mt,pe,pseudo_pe\n" + "".join(f"{x},房\n" for x in ROWS)}
PARALLEL = {"nmt/zh-en/train.tsv": "一\tOne\n二\tTwo\n"}
BASELINES = "nmt_transformer nmt_dynconv nmt_best nmt_student nmt_table"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (QE, "qe_xlmr qe_best"),
        (PSEUDO_PE, "qe_xlmr qe_best qe_xlmr_pe"),
        ({**QE, "nmt/zh-en/train.en": "One\n"}, "qe_xlmr qe_best"),
        ({**PARALLEL, "mono/zh.txt": "三\n"}, BASELINES),
        (
            {**QE, **PARALLEL},
            f"qe_xlmr qe_best qe_xlmr_pe qe_encdec qe_encdec_pe qe_ensemble {BASELINES}",
        ),
        (
            {**PARALLEL, "mono/en.txt": "Three\n"},
            f"{BASELINES} nmt_bt nmt_ft_kd nmt_ft nmt_avg nmt_ensemble",
        ),
    ],
)
def test_allowed_targets(data, files, expected):
    folder = DataFolder(data(files))
    targets = possible_targets(
        Graph(load_settings({}), folder, folder.root, audit_folder(folder).broken)
    )
    own = (it for it in targets if not it.needs and (it.task, it.pair) != ("nmt", ("en", "zh")))
    allowed = [f"{it.task}_{system}" for it in own for system in it.systems]
    assert sorted(allowed) == sorted(expected.split())


def test_every_problem_is_reported(data, mtloom):
    root = data(
        {
            "nmt/en-zh/train.tsv": "Good morning.\t早上好。\n",
            "nmt/en-zh/train-b.tsv": "你好\tHello\n",
            "nmt/en-zh/dev.en": "a\nb\nc\n",
            "nmt/en-zh/dev.zh": "甲\n乙\n丙\n丁\n",
            "nmt/en-zh/test.tsv": "Morning!\t早上好\n",
            "nmt/en-zh/extra.tsv": "",
            "mono/zh.txt": "سالام\n",
            "qe/en-zh/train.csv": "src,mt,label\na,甲,1\nb,乙,1\n",
            "qe/en-zh/test.csv": "src,mt,label\na,甲,nan\n",
            "qe/en-zh/test2.csv": "src,mt\na,甲\n",
        }
    )
    done = mtloom("check", root, check=False)
    assert done.returncode == 1
    for problem in (
        "dev.en has 3 lines",
        "train-b.tsv: the sides are swapped",
        "train.tsv shares sentences: 1 with test",
        "train.csv shares sentences: 1 with test2",
        "extra.tsv is not read: its name does not say what it is for. Begin",
        "zh.txt: 1 of 1 sentences are not in the script",
        "test.csv, line 2",
        "all labels are the same",
        "qe/en-zh/test2  (blind)",
    ):
        assert done.stdout.count(problem) == 1, problem


def test_a_sound_folder_in_another_encoding(data, mtloom):
    root = data({name: text.encode("gb18030") for name, text in QE.items()})
    assert "`encoding`" in mtloom("check", root, check=False).stdout
    report = mtloom("check", root, "--encoding", "gb18030").stdout
    assert "12  qe/en-zh/train  (pe)\n" + " " * 16 + "src: Room 0\n" in report
    assert "encdec_pe,ensemble}.tsv: parallel text in nmt/en-zh" in report


def test_an_empty_folder_is_an_error(data):
    assert "holds no data set" in audit_folder(DataFolder(data({}))).errors[0]


def test_first_records_both_directions_and_lone_references(data, mtloom):
    files = {
        "train.tsv": "7\tIt snows.\tEs schneit.\n8\tWe sing.\tWir singen.\n",
        "test-a.de": "Es taut.\n",
        "test-b.ref.A.de": "Es friert.\n",
    }
    report = mtloom("check", data({f"nmt/en-de/{x}": text for x, text in files.items()})).stdout
    assert "en: It snows.\n" in report and "de: Es schneit.\n" in report
    assert "results/nmt_en_de_{transformer" in report and "results/nmt_de_en_{transformer" in report
    assert "test-a.de pairs with nothing" in report
    assert "test-b.ref.A.de is not read: these references pair with nothing" in report


@pytest.mark.parametrize(
    ("files", "config", "message"),
    [
        ({"nmt/en-de/train.tsv": "Yes.\tJa.\n"}, {}, "too few usable pairs to draw"),
        (
            {**PARALLEL, "nmt/zh-en/dev.tsv": "這臺機器怎麼壞了\tWhy is it broken?\n"},
            None,
            "references in traditional Chinese",
        ),
        (PARALLEL | {"nmt/zh-en/dev.tsv": PARALLEL["nmt/zh-en/train.tsv"]}, {}, "keeps none"),
        (QE | PARALLEL, {"qe": {"folds": 20}}, "cannot make 20 folds"),
    ],
)
def test_targets_that_a_run_would_refuse(data, files, config, message):
    folder = DataFolder(data(files))
    targets = possible_targets(Graph(load_settings(config or {}), folder, folder.root))
    refused = [each for each in targets if message in each.needs]
    assert any(each.stops_default_run for each in refused) == (config is not None) and refused
