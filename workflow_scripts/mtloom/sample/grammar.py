"""What the sample's sentences say, whatever their language."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from random import Random
from typing import NamedTuple

from mtloom.sample import lexicon
from mtloom.sample.lexicon import Kind, Verb, Word

_PERSONS = (lexicon.PEOPLE, lexicon.NAMES)
_LOCATIONS = (lexicon.PLACES, lexicon.CITIES)
# In the order that Chinese and Uyghur give them.
_ROLES = {
    "companion": _PERSONS,
    "place": _LOCATIONS,
    "origin": _LOCATIONS,
    "vehicle": (lexicon.VEHICLES,),
    "recipient": _PERSONS,
    "goal": _LOCATIONS,
}


class NounPhrase(NamedTuple):
    noun: Word
    article: bool
    adjective: Word | None = None
    determiner: Word | None = None


class Clause(NamedTuple):
    subject: NounPhrase
    verb: Verb
    roles: dict[str, NounPhrase]
    time: Word | None
    past: bool
    negative: bool
    question: bool


def draw_clause(random: Random) -> Clause:
    verb = zipfian(lexicon.VERBS, random)
    subject = _noun_phrase((lexicon.PEOPLE, lexicon.PRONOUNS, lexicon.NAMES), random)
    past, negative = random.random() < 0.65, random.random() < 0.15
    speaker = subject.noun in (lexicon.ME, lexicon.US)
    question = past and not negative and not speaker and random.random() < 0.2
    roles = {
        role: _noun_phrase(kinds, random)
        for role, kinds in _ROLES.items()
        if role == verb.needs or (role in verb.allows and random.random() < 0.35)
    }
    if verb.objects:
        thing = _noun_phrase(verb.objects, random)
        if thing.noun.measure and not negative and random.random() < 0.6:
            determiner = zipfian((lexicon.ONE, lexicon.THIS, *lexicon.NUMBERS), random)
            thing = thing._replace(determiner=determiner)
        roles["object"] = thing
    times = lexicon.PAST_TIMES if past else lexicon.FUTURE_TIMES
    time = zipfian(times, random) if random.random() < 0.5 else None
    return Clause(subject, verb, roles, time, past, negative, question)


def _noun_phrase(kinds: Sequence[Kind], random: Random) -> NounPhrase:
    kind = zipfian(kinds, random)
    described = kind.adjectives and random.random() < 0.25
    adjective = zipfian(kind.adjectives, random) if described else None
    return NounPhrase(zipfian(kind.nouns, random), kind.article, adjective)


def zipfian[T](items: Sequence[T], random: Random) -> T:
    return random.choices(items, cum_weights=_harmonic_sums(len(items)))[0]


@cache
def _harmonic_sums(count: int) -> list[float]:
    return list(accumulate(1 / rank for rank in range(1, count + 1)))
