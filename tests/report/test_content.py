import csv
import re
from datetime import date, timedelta
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloom.files import read_lines, read_records, write_json, write_lines, write_records
from mtloom.report.charts import Axis
from mtloom.report.curves import learning_curves
from mtloom.report.document import under
from mtloom.report.rendering import escape_latex, escape_markdown
from mtloom.scoring.results import tabulate


def cells(markdown, system):
    """Of its first line with figures."""
    line = [line for line in markdown.splitlines() if line.startswith(f"| {system} |")][1]
    return [cell.strip() for cell in line.strip("|").split("|")]


def text_of(page):
    return " ".join(re.sub("<[^>]*>", " ", page).split())


def test_figures_are_those_of_the_result_table_and_best_is_shown_where_it_loses(report, tmp_path):
    report.qe(splits=["dev"], ensemble=0.1, best=0.9)
    report.score()
    scores = {key.split("/")[2]: path for key, path in report.inputs["scores"].items()}
    tabulate(scores, {"best": "ensemble"}, ["system"], tmp_path / "table")
    ensemble, best = csv.DictReader(read_lines(tmp_path / "table"), delimiter="\t")
    report.build()
    expected = (
        "best|{pearson} ({pearson_low}, {pearson_high})|{spearman}|{mae}|{rmse}|ensemble|"
        r"{gain}\* ({gain_low}, {gain_high})|{p_value}|"
    )
    assert cells(report.markdown, "best") == expected.format_map(best).split("|")
    assert float(best["gain"]) < 0
    assert cells(report.markdown, "ensemble")[5:] == [r"xlmr\_pe (no score)", "", "", "0.6816"]
    assert re.findall(r"\*\*.*?\*\*", report.markdown) == [f"**{ensemble['pearson']}**"]
    assert "largest errors of ensemble" in report.page


@pytest.mark.parametrize(("pair", "published"), [("zh_en", True), ("de_en", False)])
def test_published_figures_are_marked_and_only_beside_the_papers_pairs(report, pair, published):
    report.qe(pair, xlmr=0.1)
    report.build()
    for text in (report.page, report.markdown):
        assert ("0.5247" in text, "other data, so" in text) == (published, published)
    assert "0.5247" not in report.latex and "Paper" not in report.latex


@pytest.mark.parametrize("synthetic", [True, False])
def test_every_format_says_when_the_data_is_synthetic(report, synthetic):
    report.nmt()
    report.build(synthetic)
    for text in (report.page, report.markdown, report.latex):
        assert ("synthetic sample" in text) == synthetic


@pytest.mark.parametrize("size", [1, 60])
def test_undefined_scores_are_called_so(report, size):
    report.qe(size=size, ensemble=None, best=0.1)
    report.curve("qe/en_zh/xlmr/ensemble/0", [None, None])
    report.build()
    assert cells(report.markdown, "ensemble")[1:3] == ["undefined", "undefined"]
    assert cells(report.markdown, "best")[6:8] == ["undefined", "undefined"]
    assert ">undefined</text>" in report.page
    assert not re.search(r"\b(nan|inf)\b", report.page)


def test_the_page_does_not_grow_with_sets_or_curves(report):
    sizes = []
    for size in (500, 5000):
        report.qe(size=size, xlmr=0.1)
        report.curve("qe/en_zh/xlmr/xlmr/0", range(size))
        sizes.append(len(report.build().page))
    assert sizes[1] < 1.1 * sizes[0] < 100_000


def test_the_worst_translation_comes_first(report):
    report.nmt()
    page = report.build().page
    assert page.index(report.uyghur) < page.index("ئۇ كەلمىدى.")


def test_cleaning_and_the_pseudo_post_edit_review(report):
    report.qe(xlmr=0.1)
    write_json(
        report.path("cleaning", "ug_zh/real"),
        {"read": 2000, "kept": 1950, "dropped": {"empty": 0, "duplicate": 50}, "blind_overlap": 3}
        | {"examples": {"empty": [], "duplicate": ["سالام\t你好"]}},
    )
    report.review(leaked=4)
    text = text_of(report.build().page)
    assert "kept 1,950 of 2,000" in text and "duplicate 2.5% (50) سالام 你好" in text
    assert "None dropped as: empty. 3 kept lines match a blind test set." in text
    assert "post-edit 40.0% (4) Suspicious" in text and "10.0% (1) Not suspicious" in text


def test_time_counts_each_finished_current_job_once(report):
    report.nmt()
    report.job("a", "nmt.train:train", 3600, gpus=2)
    report.job("shared", "nmt.train:train", 61, notes=2)
    report.job("superseded", "nmt.train:train", 999, notes=0)
    report.job("running", "qe.runs:train_qe", 999, finished=False)
    report.job("new", "some.new:step", 5)
    assert (
        "Training translation models 2 1:01:01 2:00:00 Other 1 0:00:05 0:00:00 "
        "Total 3 1:01:06 2:00:00"
    ) in text_of(report.build().page)


def test_a_sets_name_stays_text_in_every_format(report):
    report.nmt(r"test_50% & <b>|\input{x}")
    report.build()
    assert r"test_50% &amp; &lt;b&gt;|\input{x}" in report.page
    assert r"test\_50% \& \<b\>\|\\input{x}" in report.markdown
    assert (
        r"test\_50\% \& \textless{}b\textgreater{}\textbar{}\textbackslash{}input\{x\}"
    ) in report.latex


@given(st.text("a1 -\n\\{}[]$&#^_%~<>|*`"))
def test_escaping_leaves_no_active_character(text):
    inert = r"\\[#$%&_{}]|\\text[a-z]+\{\}|\{[\[\]*]\}|\$-\$|\\`\{\}|-\{\}"
    inert = rf"\\texttt\{{\\char\d+\}}|{inert}"
    assert set(re.sub(inert, "", escape_latex(text))) <= set("a1 -")
    assert set(re.sub(r"\\.", "", escape_markdown(text))) <= set("a1 -{}^%")
    assert re.sub(r"\\(.)", r"\1", escape_markdown(text)) == " ".join(text.split())


@given(st.lists(st.floats(-1e9, 1e9)))
def test_an_axis_holds_its_values_and_has_a_few_distinct_ticks(values):
    axis = Axis.over(values, 0, 100)
    places, labels = zip(*axis.ticks(), strict=True)
    assert all(0 <= place <= 100 for place in (*places, *map(axis.place, values)))
    assert 2 <= len(labels) == len(set(labels)) <= 7


def test_versions_are_those_that_made_the_results(report):
    report.nmt()
    report.job("a", "scoring.rows:score_nmt", 1, versions=["sacrebleu 2.0.0"])
    report.job("b", "cleaning.clean:clean_mono", 1, versions=["opencc 1.0.1"])
    report.job("c", "cleaning.clean:clean_parallel", 1, versions=["opencc 1.0.2"])
    report.job("d", "nmt.train:train", 1)
    versions = report.build().page.partition("The libraries that")[2]
    for expected in ("sacrebleu 2.0.0", "opencc 1.0.1, opencc 1.0.2", "not recorded"):
        assert expected in versions
    assert "torch" not in versions


def test_the_page_has_its_date(report):
    report.nmt()
    made = date.fromisoformat(re.search(r"<p>(\S+) · data", report.build().page)[1])
    assert date.today() - made <= timedelta(days=1)


@pytest.mark.parametrize("leaked", [2, 3])
def test_warnings_stand_in_each_table_of_the_rows_that_they_put_in_doubt(report, leaked):
    report.qe(ensemble=0.1, best=0.3)
    report.tagging = {"best"}
    report.review(leaked)
    report.build(synthetic=True)
    for text, start in ((report.page, "<figure"), (report.markdown, "## "), (report.latex, "[tp]")):
        for mark, count, is_in_doubt in (
            ("Gain", 2, True),
            ("Skip the", 2, True),
            ("F1", 1, False),
        ):
            tables = [table for table in text.split(start) if mark in table]
            assert len(tables) == count and all("synthetic sample" in x for x in tables)
            said = {"Possible leak in ensemble: 30" in table for table in tables}
            assert said == {is_in_doubt and leaked == 3}


def test_seeds_and_word_scores(report):
    report.qe(splits=["dev"], ensemble=0.1, best=0.3)
    report.tagging, report.seeded = {"best"}, {"ensemble"}
    markdown = report.build().markdown
    assert [cells(markdown, row)[5] for row in ("ensemble", "best")] == ["2 (s.d. 0.1414)", "1"]
    assert "| best | dev | 0.2500 | 0.5000 | 0.7500 |" in markdown
    assert "| ensemble | dev |" not in markdown


def test_lines_with_changed_numbers_are_counted(report):
    report.nmt()
    report.nmt(system="exact")
    write_lines(report.path("predictions", "nmt/ug_zh/dev/exact"), ["系统１２", "3"])
    markdown = report.build().markdown
    assert [cells(markdown, row)[4] for row in ("transformer", "exact")] == ["1", "0"]
    assert "of the 1 lines with a number" in markdown and "references do so in 0" in markdown


def test_gross_errors_that_any_row_finds_are_averaged_for_every_row(report):
    report.qe(ensemble=0.1, best=0.3)
    report.problems("ensemble", {3: "empty"})
    assert "| Empty (1) |" in report.build().markdown
    report.problems("best", {3: "empty", 5: "cut off", 8: "cut off"})
    table = report.build().markdown.partition("gross errors")[2]
    scores = list(map(float, read_lines(report.path("predictions", "qe/en_zh/test/ensemble"))))
    groups = set(range(60)) - {3, 5, 8}, {5, 8}, {3}
    means = " | ".join(f"{fmean(scores[line] for line in lines):.3f}" for lines in groups)
    assert "| Row | No gross error (57) | Cut off (2) | Empty (1) |" in table
    assert f"| ensemble | {means} |" in table


@pytest.mark.parametrize(
    ("label", "said"),
    [
        (lambda edits: edits / 20, "HTER by character: .* Lower labels are better"),
        (lambda edits: min(edits, 1), "HTER by word: .* Lower labels are better"),
        (lambda edits: 100 - edits, "own score, from 91 to 100 in dev. Higher labels are better"),
    ],
)
def test_the_label_is_explained(report, label, said):
    report.qe(splits=["dev"], xlmr=0.1)
    edited, sources = "abcdefghijklmnopqrst", report.path("sources", "qe/en_zh/dev")
    rows = enumerate(read_records(sources))
    write_records(sources, (x | {"mt": "x" * (n % 10) + edited[n % 10 :]} for n, x in rows))
    known = ({"pe": edited, "label": label(n % 10)} for n in range(60))
    write_records(report.path("truths", "qe/en_zh/dev"), known)
    assert re.search(said, report.build().page)


def test_a_curve_marks_the_chosen_checkpoint_and_starts_at_its_parents(report):
    report.curve("qe/en_zh/a", [0.1] * 500 + [0.4, 0.4] + [0.2] * 500)
    report.curve("qe/en_zh/b", [None, 0.3, 0.2], parent="a")
    lines, files = (under("qe/en_zh", x) for x in (report.lines, report.inputs["curves"]))
    scores, losses = learning_curves(lines, files).charts
    first, second = scores.series
    assert (first.start, first.chosen) == (None, (502, 0.4)) and first.chosen in first.points
    assert (second.start, second.chosen) == ((0, 0.4), (2, 0.3))
    assert second.points == [(0, 0.4), (2, 0.3), (3, 0.2)]
    assert [series.chosen for series in losses.series] == [(502, 1), (2, 1)]
