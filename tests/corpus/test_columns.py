"""Which columns of a table are read, in every table format."""

import csv
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloom.corpus.data_folder import DataFolder
from mtloom.corpus.ingest import read_qe
from mtloom.errors import UserError
from mtloom.files import read_records
from mtloom.formats.qe_table import read_table_to_score
from mtloom.settings.load import load_settings
from mtloom.settings.root import Columns
from mtloom.workflow.data import Data, columns_of

EN, DE = ["The door is open.", "Tea, please"], ["Die Tür ist offen.", "Tee, bitte"]
PAIRS = [{"en": [en], "de": [de]} for en, de in zip(EN, DE, strict=True)]


def workbook(*sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for at, rows in enumerate(sheets):
        sheet = book.create_sheet() if at else book.active
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def written(rows, suffix, separator=","):
    if suffix == "xlsx":
        return workbook(rows)
    if suffix == "jsonl":
        return "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:])
    file = io.StringIO()
    csv.writer(file, delimiter="\t" if suffix == "tsv" else separator).writerows(rows)
    return file.getvalue()


def table(header, pattern):
    rows = [
        pattern.format(n=n + 1, en=en, de=de).split("|")
        for n, (en, de) in enumerate(zip(EN, DE, strict=True))
    ]
    return [header.split("|"), *rows] if header else rows


@pytest.fixture
def units(data):
    def read(content, name="test.tsv", pair="en-de", **columns):
        folder = DataFolder(data({f"nmt/{pair}/{name}": content}), columns=columns)
        return list(folder.parallel_set(folder.nmt_pairs()[0], name.partition(".")[0]).units())

    return read


LAYOUTS = [
    ("", "{en}|{de}"),
    ("", "{n}|{en}|90{n}|{de}"),
    ("", "1.0{n}|{en}|{de}"),
    ("", "{en}|{de}|0,{n}"),
    ("", "doc_{n}|https://example.org/{n}|{en}|{de}|2024-01-0{n} 10:00"),
    ("", "en|de|{en}|{de}"),
    ("", "news|{en}|{de}"),
    ("", "{en}|{de}|CC-BY 2.0 (France) Attribution: #{n}"),
    ("source_id|source|target_id|target", "{n}|{en}|{n}|{de}"),
    ("source_lang|target_lang|source|target", "en|de|{en}|{de}"),
    ("source_lang|target_lang|source|target", "de-DE|en-GB|{de}|{en}"),
    ("Target text|Notes|Source text", "{de}|Sounds fine to me {n}|{en}"),
    ("German|English", "{de}|{en}"),
    ("Deutsch|fr|eng_Latn", "{de}|Bonjour {n}|{en}"),
    ("de_id|text_de|en_id|text_en", "x{n}|{de}|y{n}|{en}"),
    ("Source (de-DE)|Target (en-US)", "{de}|{en}"),
    ("source|de|en", "A newspaper {n}|{de}|{en}"),
    ("Nr|Ausgang|Ziel", "{n}|{en}|{de}"),
    ("sentence1|sentence2", "{en}|{de}"),
    ("source|Übersetzung|comment", "{en}|{de}|Check this {n}"),
]


@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx", "jsonl"])
def test_the_two_sides_are_found(units, suffix):
    for header, pattern in LAYOUTS:
        if header or suffix != "jsonl":
            assert units(written(table(header, pattern), suffix), f"test.{suffix}") == PAIRS, header


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("header", ["", "DE|EN"])
def test_ordinary_variants_of_csv(units, separator, header):
    rows = table(header, "{de}|{en}" if header else "{en}|{de}")
    title = [["Our sentences", ""], ["Made by", "the team"], []] if header else []
    text = written([*title, rows[0], ["", ""], *rows[1:], []], "csv", separator)
    assert units("\ufeff" + text, "test.CSV") == PAIRS


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("zh\n下雪了。\n", {"zh": ["下雪了。"]}),
        ("id\tChinese\n1\t下雪了。\n", {"zh": ["下雪了。"]}),
        ("下雪了。\n", {"zh": ["下雪了。"]}),
        ("1\tIt snows.\n", {"en": ["It snows."]}),
        ("It snows.\t1\n", {"en": ["It snows."]}),
        ("English\t英语\n", {"en": ["English"], "zh": ["英语"]}),
        ("zh-TW\tzh-CN\ten\n軟體\t软件\tSoftware\n", {"en": ["Software"], "zh": ["软件"]}),
        ("Snow\t雪\tAsk the editor\n", {"en": ["Snow"], "zh": ["雪"]}),
    ],
)
def test_one_side_and_scripts(units, content, expected):
    assert units(content, pair="en-zh") == [expected]


def test_a_sentence_is_not_taken_for_a_header(units):
    lines = ["It snows.", "English, German", "Good night."]
    assert units("\n".join(lines)) == [{"en": [line]} for line in lines]


def test_hugging_face_records(units):
    lines = (json.dumps({"id": 1, "translation": {x: y[0] for x, y in u.items()}}) for u in PAIRS)
    assert units("\r\n\r\n".join(lines), "test.jsonl") == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("test.tsv", "Snow\tNeige\tSchnee\n", "columns 1 .*, 3 .* all hold text.*`columns.source`"),
        ("test.tsv", "en\tfr\nSnow\tNeige\n", "`fr` is not for this folder's languages"),
        ("test.tsv", "fr\tes\nNeige\tNieve\n", "`fr` is not for this folder's languages"),
        ("test.tsv", "It snows.;Es schneit.\nTea, please;Tee\n", "separated by ';'"),
        ("test.xlsx", b"\xd0\xcf\x11\xe0\xa1\xb1", "an old or a locked Excel file"),
        ("test.tsv", "Target\tZiel\nSnow\tSchnee\n", "names only one side"),
        ("test.tsv", "en\tde\tde\nSnow\tSchnee\tFirn\n", "two columns could be `target`"),
        ("train.csv", "en,de\nTea, please,Tee\n", "line 2: 3 cells"),
        ("test.jsonl", '{"en": "Snow", "refs": ["Schnee", "Firn"]}', "holds lists"),
        ("test.jsonl", '{"en": "Snow"}\n[1]', "line 2: .* not one complete JSON object"),
        ("test.jsonl", '{"en": "\\ud800"}', "half a character"),
        ("test.jsonl", '{"en": "a"}\n' * 1100 + '{"en": "a", "de": "b"}', "line 1101: .* de side"),
        ("test.tsv", "Snow\tSch\0nee\n", "line 1: this holds a NUL character"),
        ("test.xlsx", workbook([["en"], ["a"]], [["en"], ["b"]]), "several sheets: Sheet, Sheet1"),
        ("test.xlsx", workbook([["en"], ["a"]])[:900], "not a sound Excel workbook"),
        ("test.en", workbook([["en"], ["a"]]), "a workbook or a zip archive, not text"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_what_stays_unclear_is_refused_with_its_cause(units, name, content, message):
    with pytest.raises(UserError, match=message):
        units(content, name)


def test_a_setting_names_the_columns(units):
    named = columns_of(Columns(source=["old", 3], target=["New", 1]))
    assert units(written(table("", "{de}|Salut {n}|{en}"), "tsv"), **named) == PAIRS
    assert units(written(table("new|source|old", "{de}|Salut|{en}"), "tsv"), **named) == PAIRS
    assert columns_of(Columns(label="mean"), "nmt") == {}


@pytest.mark.parametrize("other", ["Yes\tJa", "No, sir\tNein", '"No, sir"\t"Nein, Herr"'])
def test_quoting_does_not_depend_on_commas_in_other_rows(units, other):
    assert units(f'"Yes, sir"\tJawohl\n{other}\n')[0]["en"] == ["Yes, sir"]
    assert units(f'"Yes."\tJawohl\n{other}\n')[0]["en"] == ['"Yes."']


texts = st.text("aä字 ,;\"'<&=\\\n\u2028", max_size=8).map(lambda text: f"Ab {text}c")


@given(
    st.lists(st.tuples(texts, texts), min_size=1, max_size=4),
    st.sampled_from(["tsv", "csv", "xlsx", "jsonl"]),
    st.permutations(range(3)),
)
def test_any_text_survives_every_table_format(tmp_path_factory, pairs, suffix, order):
    rows = [("id", "en", "de"), *((n, *pair) for n, pair in enumerate(pairs))]
    content = written([[row[at] for at in order] for row in rows], suffix)
    root = tmp_path_factory.mktemp("table")
    (root / "nmt/en-de").mkdir(parents=True)
    (root / f"nmt/en-de/test.{suffix}").write_bytes(
        content if suffix == "xlsx" else content.encode()
    )
    found = DataFolder(root).parallel_set(("en", "de"), "test").units()
    expected = [[text.replace("\n", " ") for text in pair] for pair in pairs]
    assert [unit["en"] + unit["de"] for unit in found] == expected


@pytest.fixture
def records(data):
    def read(content, name="train.tsv", **columns):
        folder = DataFolder(data({f"qe/en-de/{name}": content}), columns=columns)
        return folder.qe("en", "de").sets("train")[0].records()

    return read


MLQE = (
    "index|original|translation|scores|mean|z_scores|z_mean",
    "{n}|{en}|{de}|[70, 90]|80|[0.1, 0.9]|0.5",
)


@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx", "jsonl"])
def test_qe_tables_as_they_come(records, suffix):
    expected = [{"src": en, "mt": de, "label": 0.5} for en, de in zip(EN, DE, strict=True)]
    for header, pattern in (
        MLQE,
        ("|src|mt|score|z_score", "{n}|{en}|{de}|80|0.5"),
        ("lp|src|mt|ref|score|system", "en-de|{en}|{de}|Anders|0.5|A"),
        ("German|English|hter|score", "{de}|{en}|0.5|80"),
        ("Satz|DeepL|label", "{en}|{de}|0.5"),
        ("", "{n}|{en}|{de}|0.5"),
    ):
        if header or suffix != "jsonl":
            content = written(table(header, pattern), suffix)
            assert records(content, f"train.{suffix}") == expected, header


def test_a_setting_chooses_among_labels(records):
    content = written(table(*MLQE), "tsv")
    assert records(content, label=["score", "mean"])[0]["label"] == 80
    with pytest.raises(UserError, match=r"no column meen.*its own to that setting: z_mean, mean"):
        records(content, label=["meen"])
    edited = "src\tmt\tpe\tscore\nSnow\tRegen\tSchnee\t75\n"
    assert "label" not in records(edited)[0] and records(edited, label=["score"])[0]["label"] == 75


def test_labels_on_two_scales_are_not_mixed(data):
    files = {"train.csv": "src,mt,z_mean\na,b,0.1\n", "dev.csv": "src,mt,mean\nc,d,70\n"}
    with pytest.raises(UserError, match="one scale"):
        DataFolder(data({f"qe/en-de/{x}": text for x, text in files.items()})).qe("en", "de")


def test_rows_of_other_pairs_are_left_out(records):
    content = "lp,src,mt,score\nen-ru,Snow,Снег,1\nen-de,Snow,Schnee,2\nde-en,Eis,Ice,3\n"
    assert records(content, "train.csv") == [{"src": "Snow", "mt": "Schnee", "label": 2}]


@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx", "jsonl"])
def test_a_table_to_score_keeps_its_cells(data, suffix):
    rows = [["Key", "source", "mt", "note"], ["007", "Tea, please", "Tee", ""], ["8", "", "", "x"]]
    found = read_table_to_score(data({"no suffix": written(rows, suffix)}) / "no suffix")
    assert [found.header, *found.rows] == rows
    assert found.records == [{"src": "Tea, please", "mt": "Tee"}, None]


def test_the_setting_reaches_the_steps_and_their_checks(data, tmp_path):
    root = data({"qe/en-de/train.csv": "A,B,C,x,y\nSnow,Neige,Schnee,1,2\nIce,Glace,Eis,3,4\n"})
    assert Data(load_settings({"data": str(root)}), tmp_path).named_columns("qe") == {}
    columns = {"src": "A", "mt": "C", "label": "y"}
    found = Data(load_settings({"data": str(root), "columns": columns}), tmp_path)
    assert found.qe("en", "de").scored == ["dev"] and found.named_columns("nmt") == {}
    files = [tmp_path / name for name in ("rows", "truth", "pseudo_pe")]
    read = {}
    for split in ("train", "dev"):
        read_qe(root, "utf-8", "en", "de", split, 1, *files, **found.named_columns("qe"))
        read[read_records(files[0])[0]["mt"]] = read_records(files[1])[0]["label"]
    assert read == {"Schnee": 2, "Eis": 4}
