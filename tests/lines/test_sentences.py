import pytest

from mtloom.lines.sentences import join_sentences, sentence_starts
from mtloom.lines.spans import SpanFinder

# A bar marks where a sentence begins.
LINES = [
    ("en", "He left. |Why? |Nobody knows! |3 stayed."),
    ("en", "Dr. Ames and Mrs. Bly paid 3.50 at 5 p.m. Monday. |See Fig. 2 and No. 7."),
    ("en", "J. R. Ames left the U.S. Army, e.g. Fort Bly. |He said no. |Then he went."),
    ("en", "Open a.txt in .NET or Foo.Bar now... Or later. |Print the PDF. |Done."),
    ("en", '"Is it?" she asked. |"It is." |(So it was.) |Good.'),
    ("en", "1. Open it. |2. Close it."),
    ("en", "See https://a.org/B.C?D. |It was 2019. |Write to A.B@c.org. |Thanks."),
    ("en", '<p>One.</p>|<p title="A. Be. C">Two! 😀 |Three.</p>'),
    ("de", "Am 3. Mai kam z. B. Prof. Ames. |„Gut.“ |Das war 1999. |Ja."),
    ("fr", "M. Ames est là. |« Vraiment ? » |Oui !"),
    ("ru", "Он жил в г. Омске, на ул. Мира. |Потом уехал."),
    ("ug", "ئۇ كەلدى. |م. ئەلى 3.5 كەتتىمۇ؟ |ياق.|بولدى!"),
    ("zh", "他说：“好。”|她来了！|3.5元，对吗？！|对。"),
    ("ja", "「行く。」と言った。|雨だ。"),
    ("ko", "그는 갔다. |왜? |모른다."),
    ("hi", "वह गया। |क्यों?"),
]


@pytest.mark.parametrize(("lang", "marked"), LINES)
def test_where_sentences_begin(lang, marked):
    line = marked.replace("|", "")
    starts = set(sentence_starts(line, lang, SpanFinder(lang, lang, bool, bool)(line)))
    assert "".join("|" * (at in starts) + x for at, x in enumerate(line)) == marked


def test_only_a_full_width_mark_needs_no_space_after_it():
    sentences = ["好。", "“是吗？”", "<b>对！</b>", "标题", "", "Yes.", "No."]
    assert join_sentences(sentences) == "好。“是吗？”<b>对！</b>标题 Yes. No."
