from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtloom.lines.hypotheses import Hypothesis
from mtloom.lines.line_engine import LineEngine
from mtloom.lines.spans import SpanFinder

# The model knows ASCII and Chinese.
FIND = SpanFinder("en", "zh", *[lambda word: all(x.isascii() or x > "⺀" for x in word)] * 2)
SPANS = [
    *["https://a.org/b_(c)?d=1&e=%20#f", "www.g.cn/wiki/维基", "h.io", "i.j+k@l-m.de", "@nina"],
    *["%s", "%2$d", "%(name)s", "%.2f", "%1", "$1", "$(ARG1)", "%NAME%", "$user$", "${x}"],
    *["{user_name}", "{0}", "{}", "{{ site }}", "{n:>3}", "&amp;", "`ls -l`", "\\n"],
    *["<b>", "</b>", "<br/>", '<a href="http://x.org">', "98765", "2021"],
    *["😀", "👍🏽", "👨‍👩‍👧", "🇨🇳", "❤️", "1️⃣", "Омск", "→", "€"],
]


def translated(line, model):
    def engine(sentences):
        yield {sentence: model(sentence) for sentence in sentences}

    def propose(sentences):
        for ready in engine(sentences):
            yield {sentence: [Hypothesis(text, 0)] for sentence, text in ready.items()}

    (ready,) = LineEngine(propose, "en", FIND)([line])
    return ready[line]


def spans_of(line):
    return [span.text for span in FIND(line)]


@pytest.mark.parametrize("span", SPANS)
def test_a_span_is_found_whole(span):
    assert spans_of(f"See ({span}), {span}.") == spans_of(f"见{span}，{span}。") == [span, span]


def test_ordinary_text_has_no_span():
    assert not spans_of("It is 50% of $25 or $1.50, a < b > c; 3.14159 at 12:30 & 1,250 {so on}.")
    assert not spans_of("<Click to add text> `a' and `b' o`z g`oya C:\\new")
    assert spans_of("1.https://a.de") == ["https://a.de"]
    assert spans_of("{{PLURAL:$1|page|pages}}") == ["$1"]


words = st.sampled_from(["Open", "the file", "now.", "Why?", "7", "1", ",", "好", "。"])
lines = st.lists(words | st.sampled_from(SPANS), min_size=1, max_size=12).map(" ".join)
stand_ins = st.sampled_from(["%1", "%2", "%3", "1", "2", "3", "%1$s", "%", "s", ".", "/", "的"])


@settings(max_examples=200)
@given(lines, st.data())
def test_each_span_comes_out_once_whatever_the_model_writes(line, data):
    def model(sentence):
        pieces = st.sampled_from([sentence, " ", *spans_of(line)]) | stand_ins
        return "".join(data.draw(st.lists(pieces, max_size=8)))

    given, written = Counter(spans_of(line)), Counter(spans_of(translated(line, model)))
    assert {span: written[span] for span in given} == given


@given(lines)
def test_a_model_that_copies_gives_the_line_back(line):
    assert translated(line, str).replace(" ", "") == line.replace(" ", "")


@pytest.mark.parametrize(
    ("line", "answers", "expected"),
    [
        # A model that copies by itself is asked once.
        ("Add %1$s to %2$s", {"Add %1$s to %2$s": "在%2$s加%1$s"}, "在%2$s加%1$s"),
        ("Add {a} now", {"Add {a} now": "加{b}", "Add 2 now": "快加2吧"}, "快加{a}吧"),
        (
            "Ask a@b.de 2 times",
            {"Ask 3 2 times": "问", "Ask %1 2 times": "问%1两次"},
            "问a@b.de两次",
        ),
        ("See h.io.", {"See 2.": "看。", "See %1.": "看%。"}, "看 h.io。"),
        ("h.io is up", {"2 is up": "好了", "%1 is up": "好了"}, "h.io 好了"),
        ("See h.io", {"See 2": "看2和2", "See %1": "看%1和%"}, "看h.io和"),
        ("<p>→ Go 😀</p>", {"Go": "走"}, "<p>→ 走 😀</p>"),
        ("<b>Go</b> 😀 on", {"2 Go 3 on": "再 2 走 3"}, "再 <b>走</b> 😀"),
        ("To Усть-Кут", {"To 2": "去2"}, "去Усть-Кут"),
        ("😀 98765!", {}, "😀 98765!"),
        ("Go. Ask $1.", {"Go.": "走$1。", "Ask $1.": "问$1。"}, "走 。问$1。"),
    ],
)
def test_what_the_model_is_shown_and_what_becomes_of_it(line, answers, expected):
    assert translated(line, answers.__getitem__) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a %s b %d c", "c %s b %d a"),
        ("a %1$s b %2$d c", "c %2$d b %1$s a"),
        ("a <b> b </b> c", "c <b> b </b> a"),
    ],
)
def test_tags_still_nest_and_unnumbered_placeholders_keep_their_order(line, expected):
    assert translated(line, lambda text: " ".join(text.split()[::-1])) == expected
