"""A user's rows from config.yaml alone, through the real rules."""

import shutil

import numpy as np
import pytest
from scipy import stats

from mtloom import QualityEstimator, Translator
from mtloom.files import read_json, read_records, write_lines
from mtloom.job import Job
from mtloom.memories import Memories
from mtloom.selection.pair_ratings import rate_by_judge
from mtloom.text.vocabulary import UNK
from probes import copy_project
from service import says, serving

NEW = ("مەن كەلدىم ژ", "鲸鱼潜渊")
STAGE = {"updates": 60, "learning_rate": 0.02, "validate_every": 60}
PAPERS = {"nmt": "dynconv bt ft_kd ft avg ensemble", "qe": "xlmr_pe encdec encdec_pe ensemble"}


def write(path, lines):
    write_lines(path, map(str, lines))


def reply(request):
    return says(NEW[0] if request["messages"][-1]["content"] == NEW[1] else "这是一句译文。")


def save_tiny_t5(folder, text):
    import transformers

    pieces = ["<pad>", "</s>", "<unk>", "▁", *sorted(set("".join(text.split())))]
    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(vocab_size=len(pieces), decoder_start_token_id=0, **sizes)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    transformers.T5Tokenizer(vocab=[(x, -1.0) for x in pieces], extra_ids=0).save_pretrained(folder)


@pytest.fixture(scope="module")
def lab(new_experiment):
    lab = new_experiment("own")
    for name in ("nmt/en-zh", "qe/zh-en"):
        shutil.rmtree(lab.data / name)
    write(lab.data / "nmt/ug-zh/train-法律.tsv", (f"{NEW[0]} {n}\t{NEW[1]}" for n in range(9)))
    write(lab.folder / "outside/online.test.txt", lab.lines("data/nmt/ug-zh/test.zh"))
    rows = len(lab.lines("data/qe/en-zh/test.src"))
    write(lab.folder / "outside/kiwi.test.txt", np.random.default_rng(0).random(rows))
    february = (f"He counted {n}.\t他数了{n}。\t{n}" for n in range(12))
    write(lab.data / "qe/en-zh/train-february.tsv", ["src\tmt\tlabel", *february])
    text = "".join(path.read_text() for path in lab.data.glob("nmt/ug-zh/dev.*"))
    save_tiny_t5(lab.folder / "t5", text + "".join(NEW) + "0123456789")
    for task, names in PAPERS.items():
        lab.set({f"{task}.rows.{row}.table": "on_request" for row in names.split()})
    with serving() as server:
        lab.server, server.always = server, reply
        lab.set(
            {
                "nmt.corpora.near": {"select": "real", "near": "train-法律", "keep": 0.01},
                "nmt.corpora.asked": {"back_translate": "near", "by": "llm"},
                "nmt.corpora.likely": {"filter": "train-法律", "by": "transformer"},
                "nmt.rows.tuned": {"from": "t5", "data": ["likely"], "search": {"beam": 1}},
                "nmt.pretrained": {"updates": 4, "batch_tokens": 256},
                "nmt.rows.llm": {"engine": "http", "url": server.url, "model": "m"},
                "nmt.rows.joint": {
                    "architecture": {"shared_embeddings": True},
                    "units": "bpe",
                    "data": ["train"],
                    "seeds": 2,
                    "baseline": "transformer",
                },
                "nmt.rows.legal": {"from": "joint", "data": ["train-法律", "asked"], "seeds": 1},
                "nmt.rows.legal.training": STAGE,
                "nmt.rows.online": {
                    "predictions": "outside/online.{split}.txt",
                    "baseline": "joint",
                },
                "qe.rows.january": {
                    "like": "best",
                    "data": ["train", "gross"],
                    "pairs": ["en-zh"],
                    "beside": [],
                    "baseline": "xlmr",
                },
                "qe.rows.february": {"from": "xlmr", "data": ["train-february"], "seeds": 2},
                "qe.rows.kiwi": {"predictions": "outside/kiwi.{split}.txt", "baseline": "xlmr"},
            }
        )
        lab.first_run = lab.run()
        yield lab


def by_row(lab, table):
    return {line["system"]: line for line in lab.table(table) if line["split"] == "test"}


def test_they_join_the_tables_and_the_report(lab):
    nmt, qe = by_row(lab, "results/nmt_ug_zh_table.tsv"), by_row(lab, "results/qe_table.tsv")
    baselines = {row: line["baseline"] for row, line in (nmt | qe).items()}
    assert baselines == {
        **{
            "transformer": "",
            "llm": "",
            "tuned": "",
            "joint": "transformer",
            "legal": "joint",
            "online": "joint",
        },
        **{"xlmr": "", "january": "xlmr", "february": "xlmr", "kiwi": "xlmr"},
    }
    assert nmt["online"]["bleu"] == "100.00" and float(nmt["online"]["p_value"]) < 0.05
    report = "\n".join(lab.lines("results/report.md"))
    assert all(f"| {row} |" in report for row in baselines)
    assert "Nothing to be done" in lab.run().output


def test_seeds_are_scored_by_their_mean(lab):
    line = by_row(lab, "results/qe_table.tsv")["february"]
    truth = read_records(lab.folder / "work/qe/en_zh/sets/test/labels.jsonl")
    labels = [known["label"] for known in truth]
    runs = (f"results/predictions/qe_en_zh_february{run}.test.txt" for run in ("", ".run2"))
    each = [stats.pearsonr(np.loadtxt(lab.lines(run)), labels).statistic for run in runs]
    assert each[0] != each[1] and line["seeds"] == "2"
    assert float(line["pearson"]) == pytest.approx(np.mean(each), abs=1e-4)


def test_fine_tuning_learns_characters_that_its_parent_never_saw(lab):
    parent, child = (
        Translator(lab.folder / f"results/models/nmt_ug_zh_{x}") for x in ("joint", "legal")
    )
    assert (
        UNK in parent.model.target.encode([NEW[1]])[0]
        and UNK in parent.model.source.encode([NEW[0]])[0]
    )
    assert child.translate([f"{NEW[0]} 3"]) == [NEW[1]]
    assert child.model.source.vocabulary.symbols == child.model.target.vocabulary.symbols
    assert parent.model.source.vocabulary.ids.items() < child.model.source.vocabulary.ids.items()


def test_a_service_back_translates_and_is_a_row(lab):
    asked = {request[0] for request in lab.server.requests}
    assert NEW[1] in asked and set(lab.lines("data/nmt/ug-zh/test.ug")) <= asked


def test_a_filter_keeps_the_pairs_that_its_model_finds_likeliest(lab):
    whole, kept = (
        [lab.lines(f"work/text/ug_zh/{name}.{side}.txt") for side in ("source", "target")]
        for name in ("train-法律", "likely")
    )
    model = Translator(lab.folder / "results/models/nmt_ug_zh_transformer", precision="fp32")
    rating = {source: x.score for source, x in zip(whole[0], model.score(*whole), strict=True)}
    dropped = rating.keys() - kept[0]
    assert (len(kept[0]), len(dropped)) == (5, 4)
    assert min(map(rating.get, kept[0])) >= max(map(rating.get, dropped)) - 1e-4


def test_a_qe_model_rates_an_untranslated_pair_below_a_translated_one(lab, tmp_path):
    source, translation = (lab.lines(f"data/qe/en-zh/train.{side}")[0] for side in ("src", "mt"))
    write(tmp_path / "pairs", [f"{source}\t{translation}", f"{source}\t{source}"])
    rate_by_judge(
        judge=lab.folder / "results/models/qe_en_zh_xlmr",
        pairs=tmp_path / "pairs",
        precision="fp32",
        ratings=tmp_path / "ratings",
        job=Job(tmp_path, memories=Memories(tmp_path)),
    )
    translated, copied = np.loadtxt(tmp_path / "ratings")
    assert translated > copied


def test_a_fine_tuned_transformers_model_translates_as_it_was_scored(lab):
    translator = Translator(lab.folder / "results/models/nmt_ug_zh_tuned", precision="fp32")
    found = translator.translate(lab.lines("data/nmt/ug-zh/test.ug"))
    assert found == lab.lines("results/predictions/nmt_ug_zh_tuned.test.txt")
    assert translator.translate([f"{NEW[0]} %2$d 😀"])[0].count("%2$d") == 1


def test_rows_start_from_folders_and_the_plan_foresees_it(lab, mtloom):
    for row in ("nmt_ug_zh_legal", "qe_en_zh_january"):
        shutil.copytree(lab.folder / "results/models" / row, lab.folder / "models" / row)
    still = {"updates": 1, "learning_rate": 1e-12, "warmup": 0}
    nmt = f"nmt={{rows: {{update: {{from: models/nmt_ug_zh_legal, training: {still}}}}}}}"
    march = {"from": "models/qe_en_zh_january", "data": ["train"], "training": still}
    qe = f"qe={{rows: {{march: {march}}}}}"
    targets = [f"results/{x}.tsv" for x in ("nmt_ug_zh_update", "qe_en_zh_march", "qe_en_zh_xlmr")]
    (lab.data / "qe/en-zh/train.src").touch()

    plan = mtloom("plan", lab.folder, *targets, "--config", nmt, qe)
    lines = {line.split()[0]: line.split() for line in plan.stdout.splitlines()[1:4]}
    assert {row: (cells[3], cells[-1]) for row, cells in lines.items()} == {
        "nmt_ug_zh_update": ("1", "no"),
        "qe_en_zh_march": ("1", "no"),
        "qe_en_zh_xlmr": ("12", "yes"),
    }
    assert "2 of 3 trainings" in plan.stdout and len(plan.stderr.splitlines()) < 9

    assert len(lab.run(*targets, "--config", nmt, qe).trained) == 2
    old, new = (
        lab.lines(f"results/predictions/nmt_ug_zh_{x}.test.txt") for x in ("legal", "update")
    )
    assert old == new
    old, new = (
        np.loadtxt(lab.lines(f"results/predictions/qe_en_zh_{x}.test.txt"))
        for x in ("january", "march")
    )
    assert old == pytest.approx(new, abs=1e-5)
    assert QualityEstimator(lab.folder / "results/models/qe_en_zh_march").marks_words
    size = read_json(lab.folder / "results/models/nmt_ug_zh_update/model.json")["parameters"]
    assert float(lines["nmt_ug_zh_update"][5].removesuffix("k")) == pytest.approx(
        size / 1000, rel=0.05
    )
    assert "nmt_ug_zh_update orphan no recipe" in " ".join(
        mtloom("status", lab.folder).stdout.split()
    )


def test_predictions_of_another_length_are_refused_before_any_job(lab):
    write(lab.folder / "outside/short.test.txt", ["一"])
    row = "nmt={rows: {short: {predictions: 'outside/short.{split}.txt'}}}"
    run = lab.run("results/nmt_ug_zh_short.tsv", "--config", row, check=False)
    assert "outside/short.test.txt has 1 segments, but data/nmt/ug-zh/test." in run.output
    assert (run.status, run.rules) == (1, set())


def test_a_row_deleted_from_its_recipe_is_gone_everywhere(
    new_experiment, tmp_path, mtloom, monkeypatch
):
    environment, experiment = copy_project(tmp_path), new_experiment()
    recipe = tmp_path / "recipes/hwtsc2021.yaml"
    text = recipe.read_text()
    recipe.write_text(text[: text.index("    encdec_pe:")] + text[text.index("    ensemble:") :])
    monkeypatch.setenv("PYTHONPATH", environment["PYTHONPATH"])
    outputs = [
        experiment.run("-n", project=tmp_path).output,
        mtloom("check", "data", cwd=experiment.folder).stdout,
    ]
    assert all("xlmr_pe" in output and "encdec_pe" not in output for output in outputs)
