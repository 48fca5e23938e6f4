"""Both papers' tables from raw text, and what can be done with their results."""

import json
import re
import shutil
from importlib.metadata import version

import numpy as np
import pytest

from mtloom import QualityEstimator, Search, Translator, UserError
from mtloom.files import read_json
from mtloom.text.vocabulary import UNK

NMT_ROWS = ["transformer", "dynconv", "bt", "ft_kd", "ft", "avg", "ensemble", "best"]
QE_ROWS = ["xlmr", "xlmr_pe", "encdec", "encdec_pe", "ensemble"]
ONLY_IN_MONO = "鲸鱼潜入深渊。"


@pytest.fixture(scope="module")
def built(new_experiment):
    experiment = new_experiment("a 实验's folder")
    shutil.rmtree(experiment.data / "qe/zh-en")
    (experiment.data / "notes.docx").touch()
    (experiment.data / "nmt/ug-zh/test 盲.ug").write_text("مەن كەلدىم.\n\nئۇ كەتتى.\n")
    (experiment.data / "qe/en-zh/test-blind.tsv").write_text("src\tmt\nHe left.\t他走了。\n")
    experiment.set({"qe.xlmr.adaptation.updates": 3, "compute.shards": 2})
    experiment.set({"nmt.best_members": ["dynconv"], "qe.best.seeds": 2})
    experiment.set({"nmt.best_search": {"beam": 3, "length_penalty": 4}})
    with (experiment.data / "mono/zh.txt").open("a") as file:
        file.write(f"{ONLY_IN_MONO}\n")
    optional = ("qe_en_zh_xlmr_pe_aug", "qe_en_zh_best", "nmt_ug_zh_best")
    experiment.first_run = experiment.run("all", *(f"results/{row}.tsv" for row in optional))
    return experiment


def test_a_run_says_what_it_uses_and_what_it_ignores(built):
    assert "data data, preset sample, device CPU" in built.first_run.output
    assert "nothing reads data/notes.docx" in built.first_run.output


def test_a_second_run_does_nothing(built):
    assert "Nothing to be done" in built.run().output


def test_the_translation_table_has_each_row_with_its_own_figures(built):
    table = built.table("results/nmt_ug_zh_table.tsv")
    assert [(line["system"], line["split"]) for line in table] == [
        (system, split) for system in NMT_ROWS for split in ("dev", "test")
    ]
    for system in NMT_ROWS:
        for line in built.table(f"results/nmt_ug_zh_{system}.tsv"):
            assert any(line.items() <= other.items() for other in table)
    assert {line["system"]: line["baseline"] for line in table}["ft"] == "ft_kd"


def test_the_qe_table_has_the_papers_rows_and_those_asked_for(built):
    table = built.table("results/qe_table.tsv")
    assert [line["system"] for line in table if line["split"] == "test"] == [
        *QE_ROWS,
        "xlmr_pe_aug",
        "best",
    ]
    assert " ".join(built.table("results/qe_en_zh_ensemble.tsv")[0]) == (
        "system split n pearson pearson_low pearson_high spearman mae rmse"
    )


def test_blind_sets_get_predictions_and_no_score(built):
    translations = built.lines("results/predictions/nmt_ug_zh_ensemble.test 盲.txt")
    assert [bool(line) for line in translations] == [True, False, True]
    assert len(built.lines("results/predictions/qe_en_zh_ensemble.test-blind.txt")) == 1
    assert [line["split"] for line in built.table("results/qe_en_zh_ensemble.tsv")] == [
        "dev",
        "test",
    ]


def test_a_qe_model_copied_alone_gives_the_rows_predictions(built, mtloom, tmp_path, monkeypatch):
    shutil.copytree(built.folder / "results/models/qe_en_zh_ensemble", tmp_path / "model")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    rows = zip(
        built.lines("data/qe/en-zh/test.src"), built.lines("data/qe/en-zh/test.mt"), strict=True
    )
    table = "src\tmt\n" + "".join(f"{src}\t{mt}\n" for src, mt in rows)
    done = mtloom(
        "estimate", "model", "--spread", "--precision=fp32", "--no-guard", stdin=table, cwd=tmp_path
    )
    scores, spreads = np.loadtxt(done.stdout.splitlines()).T
    expected = np.loadtxt(built.lines("results/predictions/qe_en_zh_ensemble.test.txt"))
    assert scores == pytest.approx(expected, abs=1e-5)
    assert (spreads > 0).all()


@pytest.mark.parametrize("row", ["nmt_ug_zh_ensemble", "nmt_ug_zh_best"])
def test_a_translation_model_copied_alone_gives_the_rows_predictions(built, mtloom, tmp_path, row):
    shutil.copytree(built.folder / "results/models" / row, tmp_path / "model", symlinks=True)
    source = built.data / "nmt/ug-zh/test.ug"
    done = mtloom("translate", tmp_path / "model", "-i", source, "--precision=fp32")
    assert done.stdout.split("\n")[:-1] == built.lines(f"results/predictions/{row}.test.txt")


def test_an_option_changes_only_its_own_part_of_a_models_search(built, mtloom):
    model, source = built.folder / "results/models/nmt_ug_zh_best", "data/nmt/ug-zh/dev.ug"
    chosen = Translator(model).search
    assert chosen.beam == 3 and chosen.length_penalty in (4, 2)
    done = mtloom("translate", model, "-i", built.folder / source, "--beam=6", "--precision=fp32")
    translator = Translator(model, search=chosen.model_copy(update={"beam": 6}), precision="fp32")
    assert done.stdout.split("\n")[:-1] == translator.translate(built.lines(source))


def test_best_can_write_all_that_it_trains_on(built):
    target = Translator(built.folder / "results/models/nmt_ug_zh_best").model.target
    lines = built.lines("work/text/ug_zh/mono.target.txt")
    assert ONLY_IN_MONO in lines and not any(UNK in ids for ids in target.encode(lines))


def test_estimate_gives_a_line_for_each_row(built, mtloom):
    rows = ["He left.\t他走了。", "\t", "src\tmt", "", "He came.\t", "He left.\t他走了。"]
    model = built.folder / "results/models/qe_en_zh_xlmr"
    done = mtloom("estimate", model, "--spread", stdin="\n".join(["src\tmt", *rows, ""]))
    lines = done.stdout.split("\n")[:-1]
    assert [bool(line) for line in lines] == [True, False, True, False, True, True]
    assert lines[0] == lines[5] != lines[4]
    assert mtloom("estimate", model, stdin="src\tmt\n\n\t\n").stdout == "\n\n"


@pytest.mark.parametrize(
    ("opened", "row"), [(Translator, "nmt_ug_zh_best"), (QualityEstimator, "qe_en_zh_best")]
)
def test_any_damaged_file_of_a_model_is_refused_by_name(built, tmp_path, opened, row):
    model = shutil.copytree(built.folder / "results/models" / row, tmp_path / "model")
    (model / "README.md").write_text("A user's own file does no harm.")
    files = [x for x in model.rglob("[!.]*") if x.is_file() and x.parent / "model.json" != x]
    assert len(files) > 6
    for path in set(files) - {model / "README.md"}:
        whole = path.read_bytes()
        for damaged in (whole[: len(whole) // 2], whole[:-4] + b"\1\1\1\1", None):
            path.unlink() if damaged is None else path.write_bytes(damaged)
            with pytest.raises(UserError, match=re.escape(f"{path} is missing or damaged")):
                opened(model)
        path.write_bytes(whole)
    opened(model)


def test_neighbouring_seeds_share_no_run(built):
    def seeds(seed):
        arguments = ["-n", "-F", "-p", "--config", f"seed={seed}", "qe={best: {seeds: 4}}"]
        plan = built.run("all", *arguments).output
        return re.findall(r'"step": "(?:nmt\.train|qe\.runs)[^\n]*?"seed": (\d+)', plan)

    first, second = seeds(1), seeds(2)
    assert len(first) > 20 and not set(first) & set(second)


def test_each_step_records_the_versions_that_made_it(built):
    records = map(read_json, built.folder.glob("work/state/steps/*/record.json"))
    versions = {record["step"].split(":")[1]: record["versions"] for record in records}
    assert f"sacrebleu {version('sacrebleu')}" in versions["score_nmt"]
    assert f"opencc {version('opencc')}" in versions["clean_parallel"]
    assert f"thulac {version('thulac')}" in versions["encode_text"]
    assert f"torch {version('torch')}" in set(versions["train"]) - set(versions["score_nmt"])


def test_several_model_folders_are_an_ensemble(built):
    lines = built.lines("data/nmt/ug-zh/dev.ug")
    members = [built.folder / f"work/nmt/ug_zh/models/avg-{n}" for n in (1, 2)]
    whole = built.folder / "results/models/nmt_ug_zh_ensemble"
    together = Translator(*members, search=Search(beam=2))
    assert together.translate(lines) == Translator(whole).translate(lines)


def test_a_qe_score_does_not_depend_on_its_batch(built):
    estimator = QualityEstimator(
        built.folder / "results/models/qe_en_zh_ensemble", precision="fp32"
    )
    sources = [*built.lines("data/qe/en-zh/dev.src")[:6], "", "word " * 900, "<pad> </s>"]
    translations = [*built.lines("data/qe/en-zh/dev.mt")[:6], "", "好", "字" * 900]
    together = [found.score for found in estimator.estimate(sources, translations)]
    alone = [
        estimator.estimate([s], [t])[0].score for s, t in zip(sources, translations, strict=True)
    ]
    assert together == pytest.approx(alone, abs=1e-5)


def test_no_source_is_in_two_folds(built):
    folds = read_json(built.folder / "work/qe/en_zh/folds/real.bagged.json")["folds"]
    sources = built.lines("data/qe/en-zh/train.src") + built.lines("data/qe/en-zh/dev.src")
    assert len(set(zip(sources, folds, strict=True))) == len(set(sources)) < len(sources)


def test_dev_rows_are_scored_only_by_members_that_held_them_out(built):
    estimator = QualityEstimator(
        built.folder / "results/models/qe_en_zh_ensemble", precision="fp32"
    )
    (scorer,) = estimator.scorers
    texts = {column: built.lines(f"data/qe/en-zh/dev.{column}") for column in ("src", "mt")}
    scores = scorer.committee.judge(
        texts | {"pseudo_pe": built.lines("work/qe/en_zh/sets/dev/pseudo_pe.nmt.txt")}
    ).scores
    folds = read_json(built.folder / "work/qe/en_zh/folds/real.bagged.json")["folds"][
        -scores.shape[1] :
    ]
    # The members are XLM-R's two folds, then Enc-Dec's.
    expected = [scores[[fold, 2 + fold], row].mean() for row, fold in enumerate(folds)]
    found = np.loadtxt(built.lines("results/predictions/qe_en_zh_ensemble.dev.txt"))
    assert found == pytest.approx(expected, abs=1e-5)


def test_finished_steps_keep_no_optimiser_state(built):
    assert not list((built.folder / "work").rglob("state.safetensors"))
    records = [
        json.loads(p.read_text()) for p in built.folder.glob("work/state/steps/*/record.json")
    ]
    assert len(records) > 50 and all(record["finished"] for record in records)


def test_best_ships_only_the_rows_that_dev_gave_weight(built):
    manifest = read_json(built.folder / "results/models/qe_en_zh_best/model.json")
    weights = manifest["stack"]["parts"]
    assert all(weight > 0 for weight in weights.values())
    assert {member["part"] for member in manifest["members"]} == {"own", *weights}
    assert len(weights) < 1 + len(QE_ROWS)


def test_evaluate_gives_the_rows_own_figures_words_included(built, mtloom, tmp_path):
    columns = [built.lines(f"data/qe/en-zh/test.{name}") for name in ("src", "mt", "pe")]
    rows = ["src\tmt\tpe", *map("\t".join, zip(*columns, strict=True))]
    (tmp_path / "rows.tsv").write_text("\n".join(rows))
    model = built.folder / "results/models/qe_en_zh_best"
    output = mtloom("evaluate", model, tmp_path / "rows.tsv", "--precision=fp32").stdout
    found = dict(zip(*map(str.split, output.splitlines()), strict=True))
    row = built.table("results/qe_en_zh_best.tsv")[1]
    assert list(found)[-3:] == ["mcc", "f1_bad", "f1_ok"]
    assert {k: float(x) for k, x in found.items()} == pytest.approx(
        {k: float(row[k]) for k in found}, abs=2e-4
    )
    tags = built.lines("results/predictions/qe_en_zh_best.test.tags")
    assert [len(line.split()) for line in tags] == [len(mt.split()) for mt in columns[1]]
    submitted = built.lines("results/submissions/qe_en_zh_best.test.wmt-words.txt")[3].split("\t")
    assert submitted == ["en-zh", "best", "0", "0", columns[1][0].split()[0], tags[0].split()[0]]


@pytest.mark.parametrize("row", ["qe_en_zh_xlmr", "qe_en_zh_best"])
def test_estimate_returns_the_table_and_passes_no_gross_error(built, mtloom, row):
    source, translation = (built.lines(f"data/qe/en-zh/dev.{x}")[0] for x in ("src", "mt"))
    rows = [("=1+1", source, translation), ("007", source, ""), ("c", source, source)]
    table = "id,src,mt\n" + "".join(",".join(f'"{x}"' for x in each) + "\n" for each in rows)
    arguments = ["estimate", built.folder / "results/models" / row, "--threshold=9", "--format"]
    found = list(map(json.loads, mtloom(*arguments, "jsonl", stdin=table).stdout.splitlines()))
    assert [(x["id"], x["decision"], x["problem"]) for x in found] == [
        ("=1+1", "pass", None),
        ("007", "edit", "empty"),
        ("c", "edit", "untranslated"),
    ]
    assert found[0]["score"] < found[2]["score"] <= found[1]["score"]
    for span in found[0].get("doubted", ()):
        assert translation[span["start"] : span["end"]] == span["text"]


def test_the_end_of_a_long_row_counts(built):
    estimator = QualityEstimator(built.folder / "results/models/qe_en_zh_best", guard=False)
    sources, lines = (built.lines(f"data/qe/en-zh/dev.{x}")[:12] for x in ("src", "mt"))
    endings = ["".join(lines), "".join([*lines[:-1], "书书书书书书。"])]
    first, second = estimator.estimate([" ".join(sources)] * 2, endings)
    assert first.spread != second.spread
