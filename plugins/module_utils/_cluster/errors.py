"""What can go wrong between us and the API server, as errors that callers tell apart."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator, Sequence

from .._base.errors import ConvoyError
from .._base.objects import Object, entries
from .._base.reasons import Reason
from .._base.words import one_line

# The server answers 500 for these although trying again at once cannot help, and gives no reason code.
_MALFORMED = re.compile(
    r"failed to create typed (patch|live) object|failed to convert|failed to prune|error decoding|list element types|"
    r"declared merge key|expected a (slice|map)|unable to find api field|invalid patch format|cannot restore|"
    r"field not declared in schema"
)
_WEBHOOK_DOWN = re.compile(r'failed calling (?:admission )?webhook "([^"]+)"|conversion webhook for (.+?) failed')


class Unusable(ConvoyError):
    """No request can succeed: the wrong address, an untrusted certificate, refused credentials."""

    reason = Reason.UNUSABLE
    status = 0  # HTTP's, if the server said so


class Untrusted(Unusable):
    """The server's certificate."""


class Unauthenticated(Unusable):
    """The server refuses our credentials."""

    status = 401


class NotImpersonated(Unusable):
    """This user may not act as the other."""

    status = 403


class NotKubernetes(Unusable):
    """Something answers at the address, but not an API server."""


class Unreachable(ConvoyError):
    """The server did not answer. It may come back."""

    reason = Reason.UNREACHABLE
    transient = True


class ApiError(ConvoyError):
    """The server answered, and refused. `code` is the `reason` of its Status, such as AlreadyExists."""

    reason = Reason.REFUSED

    def __init__(self, status: int, message: str, code: str = "", causes: Sequence[Object] = ()) -> None:
        super().__init__(message)
        self.status, self.code, self.causes = status, code, causes

    @classmethod
    def from_status(cls, status: int, body: Object) -> ApiError:
        message = str(body.get("message") or f"HTTP {status}")
        return cls(status, message, str(body.get("reason") or ""), entries(body, "details", "causes"))

    @classmethod
    def from_reply(cls, status: int, data: bytes) -> ApiError:
        try:
            body = json.loads(data)
        except ValueError:
            text = "" if looks_like_html(data) else one_line(data[:200].decode(errors="replace"))
            return cls(status, f"HTTP {status} {text}".rstrip())
        return cls.from_status(status, body if isinstance(body, dict) else {})

    @property
    def denied(self) -> bool:
        """An admission webhook's no is final, whatever status it chose."""
        return "denied the request" in str(self)

    @property
    def malformed(self) -> bool:
        return self.status == 500 and not self.webhook and bool(_MALFORMED.search(str(self)))

    @property
    def webhook(self) -> str:
        """The webhook that could not be called, if that is the cause."""
        match = _WEBHOOK_DOWN.search(str(self)) if self.status >= 500 or self.status == 429 else None
        return (match[1] or match[2]) if match else ""

    @property
    def transient(self) -> bool:
        return (self.status in (408, 429) or self.status >= 500) and not self.malformed and not self.denied


@contextlib.contextmanager
def unless_refused() -> Iterator[None]:
    """For a request that the task can do without, as when this user lacks the right. An outage is still raised."""
    try:
        yield
    except ApiError as error:
        if error.transient:
            raise


def looks_like_html(data: bytes) -> bool:
    return data[:512].lstrip().startswith(b"<")
