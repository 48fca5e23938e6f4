import numpy as np
import pytest

from mtloom.corpus.data_folder import DataFolder
from mtloom.files import read_lines
from mtloom.qe.guard import Guard
from mtloom.scoring.direction import likely_sign

SOURCE = "The council will open a new library beside the river next year."
TRANSLATION = "市议会明年将在河边开设一座新的图书馆。"


@pytest.fixture(scope="module")
def guard():
    rows = [
        {"src": f"{SOURCE} Now save file {n}.", "mt": f"{TRANSLATION}保存文件{n}。"}
        for n in range(9)
    ]
    return Guard.learn(rows, labels := np.linspace(0, 1, 9), labels, 1, "zh")


@pytest.mark.parametrize(
    ("source", "translation", "finding"),
    [
        (SOURCE, TRANSLATION, None),
        (SOURCE, "", "empty"),
        (SOURCE, " 。", "empty"),
        (SOURCE, SOURCE.lower(), "untranslated"),
        (SOURCE, SOURCE.replace("year", "年"), "untranslated"),
        ("He has left.", "He has left .", "untranslated"),
        (SOURCE, "Совет откроет новую библиотеку у реки в будущем году.", "wrong language"),
        (SOURCE, "Der Rat wird am Fluss eine neue Bibliothek eröffnen.", "wrong language"),
        (SOURCE, "市議会は来年、川のそばに新しい図書館を開きます。", "wrong language"),
        (SOURCE, "市议会明年", "cut off"),
        (f"{SOURCE} Now save file 1.", TRANSLATION[:-1], "cut off"),
        (f"{SOURCE} Now save file 1.", TRANSLATION, None),
        ("Yes.", "是", None),
        ("", "", None),
        ("Save File", "Save File", None),
        *(
            (text, text, "rightly copied")
            for text in (
                "Linux",
                "Bank of Tasmania",
                "3.14",
                "https://example.org/a",
                "user_name",
                "for item in items: print(item)",
                "tar --create --file backup of all home folders",
                "total = price * count",
            )
        ),
    ],
)
def test_findings(guard, source, translation, finding):
    assert guard.finding(source, translation) == finding


def test_the_bad_end_follows_the_labels_direction():
    guard = Guard.learn([], np.array([0.0, 70, 100]), np.array([60.0, 70]), -1, "de")
    assert (guard.worst, guard.bad, guard.good, guard.best) == (0, 55, 75, 100)


@pytest.mark.parametrize("sign", [1, -1])
def test_without_post_edits_the_long_tail_is_the_bad_end(sign):
    labels = sign * np.random.default_rng(0).exponential(size=200)
    assert likely_sign([{"src": "a", "mt": "b"}] * 200, [{"label": x} for x in labels]) == sign


@pytest.mark.parametrize("pair", [("en", "zh"), ("zh", "en")])
def test_on_real_rows_it_spares_translations_and_finds_what_rules_can(shared, pair):
    sets = DataFolder(shared / "data").qe(*pair)
    train, dev = (sets.sets(split)[0].records() for split in ("train", "dev"))
    assert likely_sign(train, train) == 1
    labels = np.array([row["label"] for row in train])
    guard = Guard.learn(train, labels, labels, 1, pair[1])

    def found(spoil):
        findings = [guard.finding(row["src"], spoil(row)) for row in dev]
        return np.mean([finding not in (None, "rightly copied") for finding in findings])

    assert found(lambda row: row["mt"]) < 0.01
    assert found(lambda row: row["src"]) > 0.95
    assert found(lambda row: row["mt"][: len(row["mt"]) // 4]) > 0.95
    assert found(lambda row: row["mt"][: len(row["mt"]) // 2]) > 0.9


def test_rows_of_another_domain_are_seldom_taken_for_errors(shared):
    train = DataFolder(shared / "data").qe("zh", "en").sets("train")[0].records()
    guard = Guard.learn(train, np.arange(2), np.arange(2), 1, "en")
    rows = [line.split("\t") for line in read_lines(shared / "data/nmt/en-zh/train-tico19.tsv.gz")]
    assert np.mean([guard.finding(zh, en) is not None for en, zh, *_ in rows]) < 0.01
    german = read_lines(shared / "multi30k/nmt/en-de/dev.de.gz")
    assert (
        np.mean([guard.finding("他们在公园里散步。", x) == "wrong language" for x in german]) > 0.95
    )


def test_the_model_is_not_trusted_with_sources_shorter_than_it_has_seen(guard):
    assert guard.is_usual_size(f"{SOURCE} Then close it.") and not guard.is_usual_size("He left.")
