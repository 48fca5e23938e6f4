"""One request to an OpenAI-compatible service: its pauses, its quirks and its errors."""

import asyncio
import os
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from socksio import SOCKSError

from mtloom.engines.replies import Unusable
from mtloom.errors import UserError
from mtloom.progress import log
from mtloom.settings.engines import OutsideEngine

LONGEST_PAUSE_SECONDS = 3600
LONGEST_ERROR = 400
# Servers' words for a reply that the model itself ended. Some give none.
FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "")
# Parts of a request that some models refuse, and how their errors name them.
DISPENSABLE = {"temperature": r"temperature", "system message": r"system\b|developer instruction"}
FILTERED = r"content.?(?:filter|polic|management)|moderation|flagged|sensitive"


class Failed(Exception):
    """The service is not working just now."""


class Cut(Unusable):
    """A reply is empty or incomplete, which a busy service can cause."""


class Rejected(Unusable):
    """The service does not take this request, and would not take it again."""


class Chat:
    def __init__(self, url: str, model: str, client: OutsideEngine) -> None:
        self.url, self.model, self.client = url, model, client
        self.key = os.environ.get(client.key_variable, "").strip()
        if not (self.key.isascii() and self.key.isprintable()):
            raise UserError(f"{client.key_variable} holds characters that no key has.")
        self.quiet_until = 0.0
        self.refused: set[str] = set()
        try:
            self.http = httpx.AsyncClient(
                headers={"Authorization": f"Bearer {self.key}"} if self.key else {},
                timeout=None,
                limits=httpx.Limits(max_connections=client.concurrency),
            )
        except (ValueError, httpx.InvalidURL) as error:
            raise UserError(
                f"A proxy cannot be used: {error}. In all_proxy, https_proxy and http_proxy, "
                "an address must start with http://, https://, socks5:// or socks5h://."
            ) from None

    async def complete(self, instruction: str, text: str) -> str:
        """The model's whole reply. Raises Failed, Unusable, or UserError if no try can work."""
        without = set(self.refused)
        while True:
            reply = await self._post(self._request(instruction, text, without))
            if reply.status_code not in (400, 422, 500):
                break
            named = {
                x for x, pattern in DISPENSABLE.items() if re.search(pattern, reply.text, re.I)
            }
            if named <= without:
                break
            without |= named
        if not reply.is_success:
            raise self._error(reply)
        # Only success shows that the part was at fault: an error may just quote the sentence.
        for part in sorted(without - self.refused):
            log.info("%s refuses our %s, so requests go without.", self.model, part)
            self.refused.add(part)
        return self._content(reply)

    def quote(self, text: str) -> str:
        """A service's words, fit for a log. Services repeat the key, or its ends, in errors."""
        if self.key:
            ends = "|".join(map(re.escape, (self.key[:8], self.key[-8:])))
            text = text.replace(self.key, "[key]")[: 4 * LONGEST_ERROR]
            text = re.sub(rf"""[^\s"']*(?:{ends})[^\s"']*""", "[key]", text)
        return "".join(filter(str.isprintable, " ".join(text.split())))[:LONGEST_ERROR]

    def _request(self, instruction: str, text: str, without: set[str]) -> dict[str, Any]:
        messages = [{"role": "system", "content": instruction}, {"role": "user", "content": text}]
        if "system message" in without:
            messages = [{"role": "user", "content": f"{instruction}\n\n{text}"}]
        sampling = {} if "temperature" in without else {"temperature": 0}
        return {"model": self.model, "messages": messages} | sampling

    async def _post(self, request: dict[str, Any]) -> httpx.Response:
        while (pause := self.quiet_until - time.monotonic()) > 0:
            await asyncio.sleep(pause)
        try:
            # httpx's own time-outs are for each read, so a trickle would never end.
            async with asyncio.timeout(self.client.timeout_seconds):
                return await self.http.post(self.url, json=request)
        except (httpx.RequestError, SOCKSError, TimeoutError) as error:
            raise Failed(self.quote(f"{type(error).__name__} {error}")) from None

    def _error(self, reply: httpx.Response) -> Exception:
        status, problem = reply.status_code, f"HTTP {reply.status_code} ({self._message(reply)})"
        if status in (400, 413, 422, 451) or (
            status in (403, 500) and re.search(FILTERED, reply.text, re.I)
        ):
            return Rejected(problem)
        if not (reply.is_server_error or status in (408, 409, 429)):
            suspect = "the engine's `url` and `model`"
            if status in (401, 402, 403):
                suspect = f"the key in the environment variable {self.client.key_variable}"
            return UserError(f"{self.url} answered {problem}. Check {suspect}.")
        if (pause := _retry_after(reply)) > LONGEST_PAUSE_SECONDS:
            return UserError(
                f"{self.url} gave {problem} and asks for a pause of {pause:.0f} s. "
                "Run again later: what it has translated is kept."
            )
        # Requests in flight all get the same answer, which is logged once.
        if pause > max(0, self.quiet_until - time.monotonic()) + 0.5:
            log.warning("Waiting %.0f s, as %s asks with %s.", pause, self.url, problem)
        self.quiet_until = max(self.quiet_until, time.monotonic() + pause)
        return Failed(problem)

    def _message(self, reply: httpx.Response) -> str:
        with suppress(ValueError, LookupError, TypeError):
            error = reply.json()["error"]
            return self.quote(str(error["message"] if isinstance(error, dict) else error))
        return self.quote(reply.text)

    def _content(self, reply: httpx.Response) -> str:
        try:
            choice = reply.json()["choices"][0]
            ending, message = (
                (choice.get("finish_reason") or "").lower(),
                choice.get("message") or {},
            )
            content = message.get("content") or ""
            if not isinstance(content, str):  # parts, among which the reasoning has its own type
                content = "".join(part["text"] for part in content if part["type"] == "text")
        except ValueError, LookupError, TypeError, AttributeError:
            raise Failed(f"no chat completion ({self._message(reply)})") from None
        if message.get("refusal"):
            raise Unusable(f"a refusal ({self.quote(str(message['refusal']))})")
        if ending not in FINISHED:
            raise Cut(f"a cut reply (finish_reason {self.quote(ending)})")
        if not content.strip():
            raise Cut("an empty reply")
        return content


def _retry_after(reply: httpx.Response) -> float:
    """Seconds, which the header gives as a number or as a date."""
    value = reply.headers.get("Retry-After", "0")
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return 0
