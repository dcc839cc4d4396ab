"""Writing and copying objects. Either appears whole, in one step, or not at all."""

import errno
from contextlib import suppress
from typing import Any

from seq2sparse.limits import MIB
from seq2sparse.storage.filesystem import Sink
from seq2sparse.storage.s3.bucket import Bucket, in_parallel
from seq2sparse.timeouts import in_background

# S3 takes up to 10,000 parts, of 5 MiB to 5 GiB but for the last.
PART_BYTES = 5 * MIB
_MOST_PARTS = 10_000
# Parts double in size after so many, which reaches 5 TiB.
_PARTS_OF_ONE_SIZE = 990
# A larger copy is made in parts, so that it is quick and can be stopped. One request can copy 5 GiB at most.
COPY_PART_BYTES = 128 * MIB


class _Multipart:
    def __init__(self, bucket: Bucket, key: str) -> None:
        self._bucket, self._key = bucket, key
        self._id = bucket.call("create_multipart_upload", Key=key)["UploadId"]

    def call(self, operation: str, **parameters: Any) -> Any:
        return self._bucket.call(operation, Key=self._key, UploadId=self._id, **parameters)

    def complete(self, tags: list[str], size: int) -> None:
        parts = [{"PartNumber": number, "ETag": tag} for number, tag in enumerate(tags, 1)]
        try:
            self.call("complete_multipart_upload", MultipartUpload={"Parts": parts})
        except FileNotFoundError:
            # An earlier attempt may have worked, with only its answer lost.
            found = self._bucket.call("head_object", Key=self._key)
            if found["ContentLength"] != size or not found["ETag"].rstrip('"').endswith(f"-{len(tags)}"):
                raise

    def abort(self) -> None:
        with suppress(OSError):
            self.call("abort_multipart_upload")


class Upload(Sink):
    """Holds one part. A file that fits in it takes one request."""

    def __init__(self, bucket: Bucket, key: str) -> None:
        self._bucket, self._key = bucket, key
        self._waiting, self._size = bytearray(), 0
        self._multipart: _Multipart | None = None
        self._tags: list[str] = []

    def write(self, data: memoryview) -> None:
        self._size += len(data)
        while len(data) > (room := self._part_bytes() - len(self._waiting)):
            self._waiting += data[:room]
            data = data[room:]
            self._send_part()
        self._waiting += data

    def finish(self) -> None:
        if self._multipart:
            self._send_part()
            self._multipart.complete(self._tags, self._size)
        else:
            self._bucket.call("put_object", Key=self._key, Body=self._waiting)

    def abandon(self) -> None:
        if self._multipart:
            in_background(self._multipart.abort)

    def _part_bytes(self) -> int:
        return PART_BYTES << (len(self._tags) // _PARTS_OF_ONE_SIZE)

    def _send_part(self) -> None:
        self._multipart = self._multipart or _Multipart(self._bucket, self._key)
        answer = self._multipart.call("upload_part", PartNumber=len(self._tags) + 1, Body=self._waiting)
        self._tags.append(answer["ETag"])
        self._waiting = bytearray()


def copy(bucket: Bucket, source: str, target: str, size: int, part_bytes: int = COPY_PART_BYTES) -> None:
    """Within the store: no byte passes through this machine."""
    origin = {"Bucket": bucket.name, "Key": source}
    if size <= part_bytes:
        bucket.call("copy_object", Key=target, CopySource=origin)
        return
    abort_uploads(bucket, target, is_folder=False)  # Those of a run that was killed here.
    multipart, step = _Multipart(bucket, target), max(part_bytes, -(-size // _MOST_PARTS))

    def copy_part(start: int) -> str:
        span = f"bytes={start}-{min(start + step, size) - 1}"
        part = multipart.call(
            "upload_part_copy", PartNumber=start // step + 1, CopySource=origin, CopySourceRange=span
        )
        return str(part["CopyPartResult"]["ETag"])

    try:
        multipart.complete(in_parallel(copy_part, range(0, size, step)), size)
    except BaseException:
        multipart.abort()
        raise


def abort_uploads(bucket: Bucket, key: str, *, is_folder: bool) -> None:
    """Unfinished uploads are in no listing of objects, and yet they are paid for."""
    try:
        for page in bucket.pages("list_multipart_uploads", Prefix=key):
            for upload in page.get("Uploads", []):
                if is_folder or upload["Key"] == key:
                    with suppress(FileNotFoundError):
                        bucket.call("abort_multipart_upload", Key=upload["Key"], UploadId=upload["UploadId"])
    except OSError as error:
        # These requests need permissions of their own, and a run can do without them.
        if error.errno not in (errno.EPERM, errno.EINVAL):
            raise
