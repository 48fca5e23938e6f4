"""TMX, XLIFF, PO, and WMT's XML and SGML."""

from xml.sax.saxutils import escape

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtloom.corpus.data_folder import DataFolder
from mtloom.errors import UserError


def tmx(*units):
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>'.format
    body = "".join(
        f"<tu>{''.join(map(variant, unit, unit.values(), strict=True))}</tu>" for unit in units
    )
    return f"<tmx><header/><body>{body}</body></tmx>"


def xliff_1(body, source="en-US", target="de"):
    file = f'<file source-language="{source}" target-language="{target}"><body>{body}</body></file>'
    return f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">{file}</xliff>'


def xliff_2(body):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de" '
        f'xmlns:mtc="urn:oasis:names:tc:xliff:matches:2.0"><file id="f">{body}</file></xliff>'
    )


def unit(source, rest="", attributes=""):
    return f'<trans-unit id="u" {attributes}><source>{source}</source>{rest}</trans-unit>'


@pytest.fixture
def opened(data):
    def only_set(files, pair="en-de", task="nmt"):
        folder = DataFolder(data({f"{task}/{pair}/{name}": text for name, text in files.items()}))
        (codes,) = folder.nmt_pairs() + folder.qe_pairs()
        (name,) = folder.set_names(task, codes)
        return (folder.qe_set if task == "qe" else folder.parallel_set)(codes, name)

    return only_set


def pairs(found):
    return [[text for code in found.pair for text in each.get(code, [])] for each in found.units()]


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('Stop<ph type="lb"/>Go', "Stop Go"),
        ("Stop.<ph>&lt;BR /></ph> Go", "Stop. Go"),
        ("Stop<ph>\\line </ph>Go", "Stop Go"),
        ('Stop<ph x="1"/>Go', "Stop Go"),
        ("<ph>%1$d</ph> of <ph>{total}</ph>", "%1$d of {total}"),
        ("un<bpt>&lt;b></bpt>safe<ept>&lt;/b></ept>!", "unsafe!"),
        ("See <ph>&lt;img alt='<sub>A cat</sub>'></ph> here<ph>&lt;a/></ph>.", "See here."),
        ("Salt<ph>&amp;amp;</ph>pepper", "Salt&pepper"),
        ("打开<ph/>文件", "打开文件"),
    ],
)
def test_inline_codes(opened, segment, text):
    assert pairs(opened({"test.tmx": tmx({"eng-GB": segment, "deu": "Ja"})})) == [[text, "Ja"]]


@pytest.mark.parametrize(
    ("pair", "texts", "is_open"),
    [
        ("en-zh", ["软件", ""], False),
        ("en-zh_TW", ["軟體", "網路"], False),
        ("en-zh-Hant", ["軟體", "網路"], False),
        ("en-pt_BR", ["Tela", "Rede"], False),
        ("en-pt", ["Ecrã", "Rede"], True),
    ],
)
def test_the_variant_that_the_folder_means(opened, pair, texts, is_open):
    first = {"en": "A", "zh-TW": "軟體", "zh-CN": "软件", "pt-PT": "Ecrã", "pt-BR": "Tela"}
    found = opened({"train.tmx": tmx(first, {"en": "B", "zh-TW": "網路", "pt-BR": "Rede"})}, pair)
    assert [target for _, target in pairs(found)] == texts
    assert any("both pt-PT and pt-BR, and pt-PT is read" in x for x in found.notes) == is_open


def test_translations_into_another_language_are_reported(opened):
    found = opened({"test.tmx": tmx({"en": "Snow", "fr": "Neige"})})
    assert found.languages == {"en"} and "pair with nothing" in "".join(found.notes)


def test_xliff_1(opened):
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'.format
    body = (
        unit('Hi <g id="1">dear</g> <x equiv-text="{{a}}"/>', "<target>Hallo</target>")
        + unit("Logo", "<target>Logo</target>", 'translate="no"')
        + f'<group translate="no">{unit("Code", "<target>Kode</target>")}</group>'
        + unit("New", '<target state="needs-translation">New</target>')
        + unit("Later", "<alt-trans><target>Spät</target></alt-trans>")
        + unit(
            "A. B.",
            f"<seg-source>{marks('A.', 'B.')}</seg-source><target>{marks('C.', 'D.')}</target>",
        )
    )
    found = opened({"test.xlf": xliff_1(body)}, "de-en")
    assert pairs(found) == [["Hallo", "Hi dear {{a}}"], ["C.", "A."], ["D.", "B."]]
    assert "2 entries have no finished translation" in "".join(found.notes)


EDITED_2 = xliff_2("""<unit id="1">
  <mtc:matches>
    <mtc:match ref="#s1" type="tm"><source>Old</source><target>Alt</target></mtc:match>
    <mtc:match ref="#m2" type="mt"><source>Bye</source><target>Wiedersehen</target></mtc:match>
    <mtc:match ref="#s1" type="mt"><source>Hi</source><target>Hoch</target></mtc:match>
  </mtc:matches>
  <originalData><data id="d">%s</data></originalData>
  <segment id="s1" state="final"><source>Hi <ph id="1" dataRef="d"/></source>
    <target><pc id="2">Hallo</pc></target></segment>
  <ignorable><source> </source></ignorable>
  <segment><source><mrk id="m2">Bye</mrk></source><target>Tschüss</target></segment></unit>""")
PROPOSAL = '<alt-trans origin="machine-trans"><target>{}</target></alt-trans>'.format
EDITED_1 = xliff_1(
    unit("Hi %s", '<target state="translated">Hallo</target>' + PROPOSAL("Hoch"))
    + unit("Old", '<target>Alt</target><alt-trans origin="tm"><target>Alt</target></alt-trans>')
    + unit("Raw", '<target state="needs-review-translation">Roh</target>' + PROPOSAL("Roh"))
    + unit("Bye", "<target>Tschüss</target>" + PROPOSAL("Wiedersehen"))
)


def test_xliff_2(opened):
    assert pairs(opened({"test.xliff": EDITED_2})) == [["Hi %s", "Hallo"], ["Bye", "Tschüss"]]


@pytest.mark.parametrize("content", [EDITED_1, EDITED_2], ids=["1.2", "2.0"])
def test_qe_rows_from_xliff(opened, content):
    assert opened({"train.xlf": content}, task="qe").records() == [
        {"src": "Hi %s", "mt": "Hoch", "pe": "Hallo"},
        {"src": "Bye", "mt": "Wiedersehen", "pe": "Tschüss"},
    ]


def test_unreviewed_machine_translation_is_a_blind_qe_set_and_no_reference(opened, data):
    content = xliff_1(unit("Hi", '<target state-qualifier="mt-suggestion">Hoch</target>'))
    assert opened({"test.xlf": content}, task="qe").records() == [{"src": "Hi", "mt": "Hoch"}]
    folder = DataFolder(data({"nmt/en-de/test.xlf": content}))
    assert folder.parallel_set(("en", "de"), "test").languages == {"en"}


PO = r"""msgid ""
msgstr ""
"Language: pl\n"
"Plural-Forms: nplurals=3; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2);\n"

#: main.c:1
msgctxt "menu"
msgid ""
"Say \"yes\"\n"
"now"
msgstr "Powiedz"

#, fuzzy
msgid "Guess"
msgstr "Źle"

msgid "Empty"
msgstr ""

msgid "One cat"
msgid_plural "%d cats"
msgstr[0] "Kot"
msgstr[1] "%d koty"
msgstr[2] "%d kotów"

#~ msgid "Gone"
#~ msgstr "Brak"
# The end
"""


@pytest.mark.parametrize("content", [PO, "\ufeff" + PO.replace("\n", "\r\n")], ids=["LF", "CRLF"])
def test_po(opened, content):
    expected = [["Powiedz", 'Say "yes" now'], ["Kot", "One cat"], ["%d koty", "%d cats"]]
    assert pairs(opened({"test.po": content}, "pl-en")) == expected


def test_a_long_po_file_whose_translations_begin_late(opened):
    entries = (f'msgid "Cat {n}"\n\nmsgstr "{f"Katze {n}" * (n >= 600)}"\n' for n in range(900))
    expected = [[f"Cat {n}", f"Katze {n}"] for n in range(600, 900)]
    assert pairs(opened({"train.po": "".join(entries)})) == expected


WMT = """<dataset id="t"><collection id="general">
<doc id="a"><src lang="en"><p><seg id="1">Snow</seg><seg id="2">Ice</seg></p></src>
  <ref lang="de" translator="B"><p><seg id="2">Glätte</seg><seg id="1">Firn</seg></p></ref>
  <ref lang="de" translator="A"><p><seg id="1">Schnee</seg><seg id="2">Eis</seg></p></ref>
  <hyp system="x" lang="de"><p><seg id="1">Regen</seg></p></hyp></doc>
<doc id="b" testsuite="s"><src lang="en"><p><seg id="1">No reference</seg></p></src></doc>
</collection></dataset>"""


@pytest.mark.parametrize("name", ["wmttest2023.en-de.all.xml", "test.src.xml"])
def test_wmt_xml(opened, name):
    assert pairs(opened({name: WMT})) == [["Snow", "Schnee", "Firn"], ["Ice", "Eis", "Glätte"]]


def test_wmt_sgml(opened):
    source = '<srcset>\n<DOC docid="a"><p>\n<seg id="1">R&D < 5 &amp; &copy=</seg>\n<seg id=2>B\nC'
    reference = '<refset><doc sysid="ref" docid="a"><seg id="2">Y</seg><seg id="1">X</seg></doc>'
    files = {"src.en": f"{source}</seg></DOC></srcset>", "ref.de": reference}
    found = opened({f"newstest2019-ende-{end}.sgm": text for end, text in files.items()})
    assert found.name == "test-newstest2019-ende"
    assert pairs(found) == [["R&D < 5 & &copy=", "X"], ["B C", "Y"]]


@pytest.mark.parametrize(
    ("place", "content", "message"),
    [
        ("nmt/en-de/test.po", 'msgid "a"\nmsgstr "cut sho', "line 2: this is not valid"),
        ("nmt/en-de/test.po", 'msgid "a"\nmsgstr "b"\n' * 400 + "what?", "line 801"),
        ("nmt/de-en/test.po", 'msgid "a"\nmsgstr "b"', "does not state its language"),
        ("nmt/en-de/test.xlf", tmx({"en": "a"}), "begins with <tmx>, not <xliff>"),
        ("nmt/en-de/test.xlf", xliff_1(unit("a"), "fr", "it"), "no text in en or de"),
        ("nmt/en-de/test.tmx", tmx({"en": "<hi>" * 2000 + "</hi>" * 2000}), "over 100 deep"),
        ("nmt/en-de/test.en.sgm", '<seg id="1">a\n<seg id="2">b</seg>', "line 1: <seg> and"),
        ("qe/en-de/test.xlf", xliff_1(unit("a", "<target>b</target>")), "marks no text as machine"),
        ("qe/de-en/test.xlf", EDITED_1, "this is en-US to de"),
    ],
    ids=range(9),
)
def test_faults_name_their_cause(opened, place, content, message):
    task, pair, name = place.split("/")
    with pytest.raises(UserError, match=message):
        found = opened({name: content}, pair, task)
        found.records() if task == "qe" else pairs(found)


def in_each_format(texts):
    quoted = [(escape(source), escape(target)) for source, target in texts]
    yield {"test.tmx": tmx(*({"en": source, "de": target} for source, target in quoted))}
    yield {"test.xlf": xliff_1("".join(unit(x, f"<target>{y}</target>") for x, y in quoted))}
    segments = (f"<segment><source>{x}</source><target>{y}</target></segment>" for x, y in quoted)
    yield {"test.xlf": xliff_2(f"<unit>{''.join(segments)}</unit>")}
    yield {"test.po": "\n".join(str(polib.POEntry(msgid=x, msgstr=y)) for x, y in texts)}
    source, target = (
        "".join(f'<seg id="{n}">{pair[side]}</seg>\n' for n, pair in enumerate(quoted))
        for side in (0, 1)
    )
    yield {"test-src.en.sgm": source, "test-ref.de.sgm": target}
    yield {"test.xml": f"<dataset><doc><src>{source}</src><ref>{target}</ref></doc></dataset>"}


def read(root, files):
    (root / "nmt/en-de").mkdir(parents=True)
    for name, content in files.items():
        (root / "nmt/en-de" / name).write_bytes(content.encode())
    return pairs(DataFolder(root).parallel_set(("en", "de"), "test"))


sentences = st.text("aä字 <>&;#%\"'\\\tn", max_size=10).map(lambda text: f"A{text}z")


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=3))
def test_any_text_survives_every_format(tmp_path_factory, texts):
    for files in in_each_format(texts):
        assert read(tmp_path_factory.mktemp("any"), files) == list(map(list, texts)), files


@given(st.integers(0, 400), st.integers(1, 30), st.text('<>/"\n&\\ a', max_size=2))
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, start, length, filler):
    for files in in_each_format([("Snow", "Schnee"), ("Ice", "Eis")]):
        damaged = {x: text[:start] + filler + text[start + length :] for x, text in files.items()}
        try:
            assert len(read(tmp_path_factory.mktemp("damaged"), damaged)) <= 2
        except UserError as error:
            assert "nmt/en-de/test" in str(error)
