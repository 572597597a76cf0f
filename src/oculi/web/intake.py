"""From a request to a finished job, in bounded memory and without touching the disk."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from oculi.core.errors import OculiError
from oculi.core.parallel import usable_cores
from oculi.web.forms import Form, Upload

Fields = TypeVar("Fields", bound=Form)
Result = TypeVar("Result")

MB = 1_000_000

logging.getLogger("python_multipart").setLevel(
    logging.CRITICAL
)  # its warnings quote bytes of the upload


@dataclass(frozen=True)
class Limits:
    upload: int = 256 * MB
    """Bytes in one request."""
    queue: int = 64
    """Requests that are uploading, waiting or being worked on."""
    silence: float = 60
    """Seconds after which an upload that has stalled loses its place."""
    workers: int = field(default_factory=lambda: min(usable_cores(), 8))

    @property
    def held(self) -> int:
        """Bytes in all those requests together."""
        return 4 * self.upload


class _InMemoryParser(MultiPartParser):
    spool_max_size = 2**62  # past this, Starlette moves an upload to a temporary file


class Intake:
    """The queue. Only the event loop touches its counts, so they need no lock."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.sizes: dict[object, int] = {}
        """The bytes received so far from each request in the queue."""
        self._workers = ThreadPoolExecutor(limits.workers)

    async def run(
        self, request: Request, form: type[Fields], work: Callable[[Fields], Result]
    ) -> Result:
        """Read the request as `form` and do `work` on a worker thread, or raise HTTPException."""
        self._check_size(int(request.headers.get("content-length", 0)))
        if len(self.sizes) >= self.limits.queue:
            raise _busy()
        place = object()
        self.sizes[place] = 0
        try:
            fields = await self._read(request, form, place)
            return await asyncio.get_running_loop().run_in_executor(self._workers, work, fields)
        except OculiError as error:
            raise HTTPException(400, str(error)) from None
        finally:
            del self.sizes[place]

    async def _read(self, request: Request, form: type[Fields], place: object) -> Fields:
        if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise HTTPException(
                400, "Send multipart/form-data, with a photograph in the field image."
            )
        try:
            parts = await _InMemoryParser(
                request.headers, self._chunks(request, place), max_fields=32
            ).parse()
        except (MultiPartException, ClientDisconnect) as error:
            raise HTTPException(
                400, f"The upload is damaged or was cut off. {error}".strip()
            ) from None
        values: dict[str, str | Upload] = {}
        for key, part in parts.multi_items():
            if key in values:
                raise HTTPException(
                    400, f"The field {key} was sent twice. Send one case in each request."
                )
            if isinstance(part, str):
                values[key] = part
            elif part.filename or part.size:  # a browser sends an unused file field with neither
                values[key] = Upload(name=part.filename or key, content=await part.read())
        await parts.close()
        try:
            return form.model_validate({key: value for key, value in values.items() if value != ""})
        except ValidationError as error:
            raise HTTPException(400, _describe(error, form)) from None

    async def _chunks(self, request: Request, place: object) -> AsyncGenerator[bytes, None]:
        """The body, counted as it comes, since a chunked request declares no length."""
        stream = request.stream()
        while True:
            try:
                async with asyncio.timeout(self.limits.silence):
                    chunk = await anext(stream, None)
            except TimeoutError:
                raise HTTPException(408, "The upload stalled.", {"Connection": "close"}) from None
            if chunk is None:
                return
            self.sizes[place] += len(chunk)
            self._check_size(self.sizes[place])
            if sum(self.sizes.values()) > self.limits.held:
                raise _busy()
            yield chunk

    def _check_size(self, size: int) -> None:
        if size > self.limits.upload:
            raise HTTPException(
                413, f"The upload is past this server's limit of {self.limits.upload / MB:g} MB."
            )


def _busy() -> HTTPException:
    return HTTPException(
        503, "The server's queue is full. Try again shortly.", {"Retry-After": "1"}
    )


def _describe(error: ValidationError, form: type[Form]) -> str:
    fault = error.errors()[0]
    if fault["type"] == "extra_forbidden":
        return (
            f"There is no field {fault['loc'][0]}. The fields are: {', '.join(form.model_fields)}."
        )
    where = f"Field {'.'.join(map(str, fault['loc']))}" if fault["loc"] else "No file"
    return f"{where}: {fault['msg'].removeprefix('Value error, ')}."
