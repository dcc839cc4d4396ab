"""Requests to one bucket through botocore, whose failures become OSErrors that hold no secret.

pyarrow.fs would need no other library, but it cannot abort an upload, and it cannot write to stores that
lack AWS's newest checksums.
"""

import base64
import errno
import hashlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

from seq2sparse.timeouts import seconds_from

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

DEFAULT_TIMEOUT_SECONDS = 20.0
DEFAULT_ATTEMPTS = 5
_THREADS = 16
_CHECK_KEYS = "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"
# By S3's code or botocore's exception. A HEAD request gets only a status.
_FAILURES = {
    ("NoSuchKey", "404"): (errno.ENOENT, "no such object"),
    ("NoSuchUpload",): (errno.ENOENT, "its upload was aborted"),
    ("NoSuchBucket",): (errno.ENODEV, "there is no such bucket; check its name and AWS_ENDPOINT_URL"),
    ("InvalidRange",): (errno.ERANGE, "it is shorter than it was"),
    ("PreconditionFailed",): (errno.ESTALE, "it changed while it was being read"),
    ("AccessDenied", "403"): (errno.EPERM, "access is denied; check the credentials and the bucket's policy"),
    ("InvalidAccessKeyId", "SignatureDoesNotMatch"): (
        errno.EPERM,
        f"the keys are not accepted; {_CHECK_KEYS}",
    ),
    ("ExpiredToken", "InvalidToken"): (errno.EPERM, "the session token is not accepted; get a new one"),
    ("NoCredentialsError", "PartialCredentialsError"): (
        errno.EPERM,
        f"there are no credentials; {_CHECK_KEYS}",
    ),
    ("ProfileNotFound",): (errno.EPERM, "the profile in AWS_PROFILE does not exist"),
    ("InvalidObjectState",): (errno.EPERM, "it is archived; restore it first"),
    ("RequestTimeTooSkewed",): (errno.EPERM, "this machine's clock is wrong; set it"),
    ("QuotaExceeded",): (errno.EDQUOT, "the quota is used up"),
    ("SSLError",): (errno.EPROTO, "TLS failed; check AWS_ENDPOINT_URL, or set AWS_CA_BUNDLE"),
    ("UnicodeEncodeError",): (errno.EILSEQ, "a key must be UTF-8"),
}
_connecting = threading.Lock()


@dataclass(frozen=True)
class Bucket:
    """This travels to workers and executors, and each finds its own credentials."""

    name: str
    endpoint: str | None = field(repr=False)
    region: str | None
    timeout: float

    @classmethod
    def from_environment(cls, name: str) -> Self:
        variable = os.environ.get
        return cls(
            name,
            variable("AWS_ENDPOINT_URL_S3") or variable("AWS_ENDPOINT_URL") or None,
            variable("AWS_REGION") or variable("AWS_DEFAULT_REGION") or None,
            seconds_from("SEQ2SPARSE_S3_TIMEOUT", DEFAULT_TIMEOUT_SECONDS),
        )

    def call(self, operation: str, **parameters: Any) -> Any:
        """One request, which botocore repeats while its failure may pass."""
        with self._reporting():
            return getattr(self._client(), operation)(Bucket=self.name, **parameters)

    def pages(self, operation: str, **parameters: Any) -> Iterator[Any]:
        with self._reporting():
            yield from self._client().get_paginator(operation).paginate(Bucket=self.name, **parameters)

    def read(self, key: str, offset: int, length: int, **conditions: str) -> bytes:
        """botocore does not repeat a request whose answer breaks off."""
        attempts = DEFAULT_ATTEMPTS
        while True:
            answer = self.call(
                "get_object", Key=key, Range=f"bytes={offset}-{offset + length - 1}", **conditions
            )
            try:
                with self._reporting():
                    return bytes(answer["Body"].read())
            except OSError:
                if not (attempts := attempts - 1):
                    raise

    def _client(self) -> Any:
        settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
        with _connecting:
            return _connect(self, os.getpid(), settings)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Names the kind of failure alone, since the library or the server may quote a secret."""
        from botocore import exceptions

        try:
            yield
        except exceptions.ClientError as error:
            code = str(error.response.get("Error", {}).get("Code"))
            is_outage = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0) >= 500
            other = errno.EIO if is_outage else errno.EINVAL, f"{self._server()} answered {code:.60}"
            raise _failure(code, other) from None
        except (
            exceptions.ConnectionError,
            exceptions.HTTPClientError,
            exceptions.IncompleteReadError,
        ) as error:
            code = type(error).__name__
            other = errno.EIO, f"{self._server()} does not answer ({code}); check it and AWS_ENDPOINT_URL"
            raise _failure(code, other) from None
        except (exceptions.BotoCoreError, ValueError) as error:
            code = type(error).__name__
            other = errno.EINVAL, f"the S3 client cannot work ({code}); check the AWS_ variables and ~/.aws"
            raise _failure(code, other) from None

    def _server(self) -> str:
        return urlsplit(self.endpoint).netloc.rpartition("@")[2] if self.endpoint else "S3"


def _failure(code: str, other: tuple[int, str]) -> OSError:
    return OSError(*next((failure for codes, failure in _FAILURES.items() if code in codes), other))


@lru_cache(8)
def _connect(bucket: Bucket, process: int, settings: object) -> Any:
    """By process, since a forked child must not talk on its parent's sockets; and by the AWS_ variables."""
    from botocore.config import Config
    from botocore.session import Session

    session = Session()
    attempts = session.get_config_variable("max_attempts") or DEFAULT_ATTEMPTS
    config = Config(
        connect_timeout=bucket.timeout,
        read_timeout=bucket.timeout,
        retries={"mode": "standard", "total_max_attempts": attempts},
        max_pool_connections=2 * _THREADS,
        # Many stores refuse the checksums that botocore adds by default. TLS or the signature covers a body.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    client = session.create_client("s3", bucket.region, endpoint_url=bucket.endpoint, config=config)
    client.meta.events.register("before-sign.s3.DeleteObjects", _add_md5)
    return client


def _add_md5(request: Any, **_: object) -> None:
    """DeleteObjects needs a checksum, and this is the one that every store knows."""
    digest = hashlib.md5(request.body, usedforsecurity=False).digest()
    request.headers["Content-MD5"] = base64.b64encode(digest).decode()


def in_parallel(request: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """However this ends, no request is still under way."""
    pool = ThreadPoolExecutor(_THREADS)
    try:
        return list(pool.map(request, items))
    finally:
        pool.shutdown(cancel_futures=True)
