"""From a request to a finished job, in bounded memory and time, and without touching the disk."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from oculi.core.errors import OculiError
from oculi.core.parallel import usable_cores
from oculi.web.multipart import Form, Upload

Fields = TypeVar("Fields", bound=Form)
Result = TypeVar("Result")

MB = 1_000_000
MOST_FILES_IN_REQUEST = 5000
"""Several folders of B-scans."""
MOST_TEXT_FIELDS = 500
LONGEST_TEXT_FIELD = 4 * MB

# Its warnings quote bytes of the upload.
logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What the server accepts. Sizes are in bytes, and times in seconds."""

    upload: int = 256 * MB
    """The size of one request."""
    queue: int = 64
    """Requests that are uploading, waiting or being worked on."""
    deadline: float = 600
    """For a whole upload, however steadily it comes."""
    grace: float = 10
    """How far an upload may fall behind `slowest`. A trickle thus soon loses its place."""
    slowest: float = 20_000
    """In bytes a second."""
    silence: float = 60
    """For an upload that began well and then stalled."""
    workers: int = field(default_factory=lambda: min(usable_cores(), 8))

    @property
    def held(self) -> int:
        """The size of all requests in the queue together."""
        return 4 * self.upload

    def patience(self, *, received: int, elapsed: float) -> float:
        """How long to wait for more of an upload.

        >>> Limits().patience(received=100, elapsed=9) < 2
        True
        """
        allowed = min(self.deadline, self.grace + received / self.slowest)
        return min(allowed - elapsed, self.silence)


class _InMemoryParser(MultiPartParser):
    spool_max_size = 2**62  # past this, Starlette moves an upload to a temporary file


class Intake:
    """The queue. Only the event loop touches its counts, so they need no lock."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.sizes: dict[asyncio.Timeout, int] = {}
        """The bytes received so far from each request in the queue, under what can cut it short."""
        self._workers = ThreadPoolExecutor(limits.workers)
        self._last_moment: float | None = None

    async def run(
        self, request: Request, form: type[Fields], work: Callable[[Fields], Result]
    ) -> Result:
        """Read the request as `form` and do `work` on a worker thread, or raise HTTPException."""
        self._check_size(int(request.headers.get("content-length", 0)))
        if len(self.sizes) >= self.limits.queue:
            raise _busy()
        place = asyncio.timeout_at(self._last_moment)
        self.sizes[place] = 0
        try:
            async with place:
                fields = form.from_parts(await self._read_parts(request, place))
                return await asyncio.get_running_loop().run_in_executor(self._workers, work, fields)
        except OculiError as error:
            raise HTTPException(400, str(error)) from None
        except TimeoutError:
            raise HTTPException(503, "The server is stopping.", {"Connection": "close"}) from None
        finally:
            del self.sizes[place]

    def stop(self, *, within: float) -> None:
        """Refuse every request that has not been answered in this many seconds."""
        self._last_moment = asyncio.get_running_loop().time() + within
        for place in self.sizes:
            place.reschedule(self._last_moment)

    async def _read_parts(
        self, request: Request, place: asyncio.Timeout
    ) -> list[tuple[str, str | Upload]]:
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise OculiError("Send multipart/form-data, with a photograph in the field image.")
        parser = _InMemoryParser(
            request.headers,
            self._chunks(request, place),
            max_files=MOST_FILES_IN_REQUEST,
            max_fields=MOST_TEXT_FIELDS,
            max_part_size=LONGEST_TEXT_FIELD,
        )
        try:
            parsed = await parser.parse()
        except (MultiPartException, ClientDisconnect) as error:
            raise OculiError(f"The upload is damaged or was cut off. {error}".strip()) from None
        parts: list[tuple[str, str | Upload]] = []
        for key, part in parsed.multi_items():
            if isinstance(part, str):
                parts.append((key, part))
            elif part.filename or part.size:  # a browser sends an unused file field with neither
                parts.append((key, Upload(name=part.filename or key, content=await part.read())))
        await parsed.close()
        return parts

    async def _chunks(
        self, request: Request, place: asyncio.Timeout
    ) -> AsyncGenerator[bytes, None]:
        """The body, counted as it comes, since a chunked request declares no length."""
        clock = asyncio.get_running_loop().time
        started = clock()
        stream = request.stream()
        while True:
            patience = self.limits.patience(received=self.sizes[place], elapsed=clock() - started)
            try:
                async with asyncio.timeout(patience):
                    chunk = await anext(stream, None)
            except TimeoutError:
                detail = "The upload stalled, or was too slow."
                raise HTTPException(408, detail, {"Connection": "close"}) from None
            if chunk is None:
                return
            self.sizes[place] += len(chunk)
            self._check_size(self.sizes[place])
            if sum(self.sizes.values()) > self.limits.held:
                raise _busy()
            yield chunk

    def _check_size(self, size: int) -> None:
        if size > self.limits.upload:
            limit = f"{self.limits.upload / MB:g} MB"
            raise HTTPException(413, f"The upload is past this server's limit of {limit}.")


def _busy() -> HTTPException:
    detail = "The server's queue is full. Try again shortly."
    return HTTPException(503, detail, {"Retry-After": "1"})
