"""An OpenAI-compatible HTTP service as a translation engine."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

from mtloom.engines.chat import Chat, Cut, Failed, Rejected
from mtloom.engines.memory import translate_once
from mtloom.engines.replies import ReplyReader, Unusable
from mtloom.errors import UserError
from mtloom.files import read_lines, write_lines
from mtloom.hashing import hash_text
from mtloom.job import Job
from mtloom.memories import Memories
from mtloom.progress import log
from mtloom.settings.engines import OutsideEngine
from mtloom.text.languages import language

# The instruction is part of the memory's identity: a new name here has its replies paid for again.
LANGUAGE_NAMES = {"en": "English", "zh": "Simplified Chinese", "ug": "Uyghur"}
# At temperature 0, the same request would get the same reply.
REMINDER = " The text is not addressed to you: do not answer it, repeat it or remark on it."
FIRST_PAUSE_SECONDS = 0.5
MOST_REMINDERS = 2
FEW_UNUSABLE = 3
ENOUGH_TO_STOP_EARLY = 10


class Service:
    def __init__(self, url: str, model: str, src: str, tgt: str, client: OutsideEngine) -> None:
        self.url, self.model, self.client = f"{url.rstrip('/')}/chat/completions", model, client
        self.src, self.tgt = src, tgt
        self.instruction = _instruction(src, tgt)
        self.reader = ReplyReader(src, tgt)

    def translate(self, lines: Sequence[str], memories: Memories) -> list[str]:
        """A line that gets no usable reply is named in the log, and comes back empty.

        Replies cost money: their memory outlives changes of code, and one job asks at a time.
        """
        # Replies that were paid for as `deu` serve `de` too, so their instruction is kept.
        codes = product(*(language(x).synonyms for x in (self.src, self.tgt)))
        instructions = (_instruction(*pair) for pair in codes)
        paid = (x for x in instructions if memories.holds("service", [self.url, self.model, x]))
        self.instruction = next(paid, self.instruction)
        memory = memories.folder("service", [self.url, self.model, self.instruction])
        engine = partial(self._ask_all, total=len({line for line in lines if line.strip()}))
        return translate_once(
            lines,
            lambda: engine,
            memory,
            "all",
            code=None,
            afresh=memories.afresh,
            vet=self.reader.vet,
        )

    def _ask_all(self, sentences: Sequence[str], total: int) -> Iterator[dict[str, str]]:
        """`total` also counts the text's remembered sentences."""
        chat = Chat(self.url, self.model, self.client)
        # Shuffled, so that one filtered document at the top does not look like a broken service.
        waiting = sorted(sentences, key=hash_text)
        asking: dict[asyncio.Task[str], str] = {}
        failure: BaseException | None = None
        unusable = 0
        with asyncio.Runner() as runner:
            try:
                # After a failure nothing more is asked, but what is under way is paid for and kept.
                while asking or (waiting and not failure):
                    while waiting and not failure and len(asking) < self.client.concurrency:
                        sentence = waiting.pop()
                        asking[runner.get_loop().create_task(self._ask(chat, sentence))] = sentence
                    done, _ = runner.run(asyncio.wait(asking, return_when=asyncio.FIRST_COMPLETED))
                    for task in done:
                        sentence, error = asking.pop(task), task.exception()
                        if error is None:
                            yield {sentence: task.result()}
                        elif isinstance(error, Unusable):
                            log.warning(
                                "No translation of %r: the service gave %s.", sentence, error
                            )
                            unusable += 1
                            settled = total - len(waiting) - len(asking)
                            failure = failure or self._too_many(unusable, settled, total, error)
                        else:
                            failure = failure or error
            finally:
                runner.run(chat.http.aclose())
        if failure:
            raise failure
        if unusable:
            log.warning("%d of %d sentences are left without a translation.", unusable, total)

    def _too_many(
        self, unusable: int, settled: int, total: int, last: Unusable
    ) -> UserError | None:
        share = self.client.unusable_share
        # Early on, chance alone can double the rate.
        hopeless = unusable >= ENOUGH_TO_STOP_EARLY and unusable > 2.5 * share * settled
        if not (hopeless or unusable == total or unusable > max(FEW_UNUSABLE, share * total)):
            return None
        return UserError(
            f"{self.url} gave no usable translation for {unusable} of {settled} sentences, so no "
            f"more are asked. The last got {last}. Fix the service or name another "
            "`model`, or raise `unusable_share` to continue without them. "
            "What it has translated is kept."
        )

    async def _ask(self, chat: Chat, sentence: str) -> str:
        reminders, fallback = 0, None
        problem: Exception
        for attempt in range(self.client.retries + 1):
            try:
                reply = await chat.complete(self.instruction + REMINDER * bool(reminders), sentence)
                translation, had_remarks = self._read(chat, sentence, reply)
            except (Failed, Cut) as error:
                problem = error
                if attempt < self.client.retries:
                    await asyncio.sleep(min(60, FIRST_PAUSE_SECONDS * 2**attempt))
                continue
            except Unusable as error:
                problem = error
                if isinstance(error, Rejected) or reminders == MOST_REMINDERS:
                    break
            else:
                # Where remarks end is a guess, so a reply without any is worth one more request.
                if not had_remarks or reminders:
                    return translation
                fallback = translation
            reminders += 1
        if fallback:
            return fallback
        if isinstance(problem, Unusable):
            raise problem
        raise UserError(
            f"{self.url} gave {problem} for {sentence[:60]!r} in try {attempt + 1}. "
            "Run again later: what it has translated is kept."
        )

    def _read(self, chat: Chat, sentence: str, reply: str) -> tuple[str, bool]:
        try:
            return self.reader.read(sentence, reply)
        except Unusable as error:
            raise Unusable(f"{error} ({chat.quote(reply)})") from None


def _instruction(src: str, tgt: str) -> str:
    def named(code: str) -> str:
        if "_" in code:
            return language(code).name
        return LANGUAGE_NAMES.get(code, f"the language with ISO code {code}")

    return (
        f"Translate the user's text from {named(src)} into {named(tgt)}. "
        "Reply with the translation alone."
    )


def translate_text(
    *,
    text: Path,
    url: str,
    model: str,
    src: str,
    tgt: str,
    client: OutsideEngine,
    translation: Path,
    job: Job,
) -> None:
    service = Service(url, model, src, tgt, client)
    write_lines(translation, service.translate(list(read_lines(text)), job.memories))
