"""A fluent translation engine, most of whose errors can be seen only against the source."""

from collections.abc import Iterator
from random import Random

from mtloom.sample import lexicon
from mtloom.sample.grammar import zipfian

_SLIP_SHARE = 0.05
_UNUSUAL_SHARE = 0.85


def _choices(lang: str) -> Iterator[list[list[str]]]:
    """Lists of meanings that fit the same place in a sentence. A meaning is its synonyms."""
    lists = [lexicon.PAST_TIMES, lexicon.FUTURE_TIMES, lexicon.NUMBERS]
    lists += (words for kind in lexicon.KINDS for words in (kind.nouns, kind.adjectives))
    for verb in lexicon.VERBS:
        alike = [x for x in lexicon.VERBS if (x.objects, x.needs) == (verb.objects, verb.needs)]
        lists += ([x.word for x in alike], [x.word._replace(en=x.en_past) for x in alike])
    return ([getattr(word, lang).split("/") for word in words] for words in lists)


_RIVALS = {
    lang: {word: meanings for meanings in _choices(lang) for each in meanings for word in each}
    for lang in ("en", "zh")
}


def reword(words: list[str], lang: str, random: Random) -> list[str]:
    """The engine has its own taste in words, so few post-edits equal a pseudo post-edit."""
    reworded = []
    for word, following in zip(words, [*words[1:], ""], strict=True):
        meaning = next((each for each in _RIVALS[lang].get(word, ()) if word in each), [word])
        if word == "the" and following not in ("morning", "evening"):
            meaning = [word, "an" if following[0] in "aeiou" else "a"]
        reworded.append(_by_taste(meaning, random))
    return reworded


def _by_taste(synonyms: list[str], random: Random) -> str:
    return synonyms[-1 if random.random() < _UNUSUAL_SHARE else 0]


def mistranslate(words: list[str], lang: str, random: Random) -> list[str]:
    """Some words give way to others that fit their place. A few are dropped or said twice."""
    severity = min(1, random.uniform(0, 1.5))  # a third of the lines have every word in doubt
    spoiled = []
    for word in words:
        if word not in _RIVALS[lang] or random.random() >= severity:
            spoiled.append(word)
        elif random.random() < _SLIP_SHARE:
            spoiled += [word] * random.choice((0, 2))
        else:
            # Drawn as the right word was, so a wrong one is as likely in its place.
            meaning = zipfian(_RIVALS[lang][word], random)
            spoiled.append(word if word in meaning else _by_taste(meaning, random))
    return spoiled
