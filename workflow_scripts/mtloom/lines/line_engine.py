"""An engine for lines as users write them, around one that knows only plain sentences."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from operator import attrgetter

from mtloom.files import chunks
from mtloom.lines.choosing import Chooser
from mtloom.lines.hypotheses import Hypothesis, best_combinations
from mtloom.lines.restoring import Showing
from mtloom.lines.sentences import join_sentences, sentence_starts
from mtloom.lines.spans import SpanFinder
from mtloom.lines.stand_ins import showings

Lists = dict[str, list[Hypothesis]]
Proposer = Callable[[Sequence[str]], Iterator[Lists]]
"""As an `Engine`, but with each sentence's hypotheses, the best first."""


@dataclass(slots=True)
class _Sentence:
    line: str
    source: str
    showing: Showing | None
    """The way to show it that is being tried. None when it is done."""
    others: Iterator[Showing]
    hypotheses: list[Hypothesis] = field(default_factory=list)
    faults: int = 0

    def take(self, proposed: list[Hypothesis]) -> None:
        """The best hypothesis decides whether this showing worked, so more of them change none."""
        assert self.showing
        restored = [(*self.showing.restore(text), score) for text, score in proposed]
        faults = restored[0][1]
        if not self.hypotheses or faults < self.faults:
            self.hypotheses = [Hypothesis(x, score) for x, own, score in restored if own <= faults]
            self.faults = faults
        self.showing = next(self.others, None) if faults else None


@dataclass(frozen=True)
class LineEngine:
    propose: Proposer
    src: str | None
    """The language of the lines. With None, a line is one sentence."""
    find_spans: SpanFinder | None
    choose: Chooser | None = None
    lines_at_once: int = 4096
    """A line is ready only with its last sentence, so this bounds what an interruption loses."""

    def __call__(self, sentences: Sequence[str]) -> Iterator[dict[str, str]]:
        for ready in self.best(sentences, 1):
            yield {line: hypotheses[0].text for line, hypotheses in ready.items()}

    def best(self, lines: Sequence[str], count: int) -> Iterator[Lists]:
        """Up to `count` different translations of distinct `lines`, as they become ready."""
        for block in chunks(sorted(lines, key=len, reverse=True), self.lines_at_once):
            sentences = {line: self._sentences(line) for line in block}
            left = {line: len(own) for line, own in sentences.items()}
            for done in self._translated([x for own in sentences.values() for x in own]):
                ready = {}
                for sentence in self._chosen(done):
                    left[line := sentence.line] -= 1
                    if not left[line]:
                        ready[line] = _joined(sentences.pop(line), count)
                if ready:
                    yield ready

    def _sentences(self, line: str) -> list[_Sentence]:
        text = line.strip()
        spans = self.find_spans(text) if self.find_spans else []
        guarded = {span.text: span.kind for span in spans}
        starts = sentence_starts(text, self.src, spans) if self.src else ()
        sentences = []
        for start, end in pairwise([0, *starts, len(text)]):
            source = text[start:end].rstrip()
            if self.find_spans:
                first, last = (bisect_left(spans, (at,)) for at in (start, end))
                own, copies = spans[first:last], self.find_spans.copies
                ways = showings(text, start, start + len(source), own, guarded, copies)
            else:
                ways = iter([Showing(source, (), guarded)])
            sentences.append(_Sentence(line, source, next(ways), ways))
        return sentences

    def _translated(self, sentences: list[_Sentence]) -> Iterator[list[_Sentence]]:
        """A round for each way of showing, with the sentences for which all before it failed."""
        while sentences:
            asking = defaultdict(list)
            for sentence in sentences:
                assert sentence.showing
                asking[sentence.showing.text].append(sentence)
            sentences = []
            copied = {"": [Hypothesis("", 0.0)]}
            for ready in chain([copied], self.propose([text for text in asking if text])):
                done: list[_Sentence] = []
                for text, proposed in ready.items():
                    for sentence in asking.get(text, ()):
                        sentence.take(proposed)
                        (sentences if sentence.showing else done).append(sentence)
                yield done

    def _chosen(self, sentences: list[_Sentence]) -> list[_Sentence]:
        if self.choose and sentences:
            candidates = [[x.text for x in sentence.hypotheses] for sentence in sentences]
            scores = self.choose([sentence.source for sentence in sentences], candidates)
            for sentence, texts, own in zip(sentences, candidates, scores, strict=True):
                rescored = map(Hypothesis, texts, own, strict=True)
                sentence.hypotheses = sorted(rescored, key=attrgetter("score"), reverse=True)
        return sentences


def _joined(sentences: Sequence[_Sentence], count: int) -> list[Hypothesis]:
    choices = [_distinct(sentence.hypotheses)[:count] for sentence in sentences]
    if len(choices) == 1:
        return choices[0]
    ways = best_combinations(choices, count)
    return _distinct([Hypothesis(join_sentences(texts), score) for texts, score in ways])


def _distinct(hypotheses: list[Hypothesis]) -> list[Hypothesis]:
    """Different pieces can spell the same text."""
    firsts: dict[str, Hypothesis] = {}
    for hypothesis in hypotheses:
        firsts.setdefault(hypothesis.text, hypothesis)
    return list(firsts.values())
