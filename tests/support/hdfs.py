"""A real HDFS for tests. Import the fixtures that a test module needs, or list this module as a plugin.

The shared cluster is the one whose WEBHDFS_URL and HDFS_URL `scripts/local-hdfs start` exported.
"""

import os
import shlex
import signal
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from seq2sparse.storage.resolve import Resolver
from tests.support.paths import ROOT, require

TRANSPORTS = ("webhdfs", "hdfs")
SCRIPT = ROOT / "scripts" / "local-hdfs"
# Taken at import, since tests change HOME, and the script would then fetch its jars again.
SCRIPT_ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@dataclass(frozen=True)
class Hdfs:
    webhdfs_url: str
    hdfs_url: str

    def address(self, transport):
        """host:port"""
        return {"webhdfs": self.webhdfs_url, "hdfs": self.hdfs_url}[transport].partition("://")[2]

    def url(self, transport, path):
        return f"{transport}://{self.address(transport)}{path}"

    @contextmanager
    def folder(self):
        """The path of a new, empty folder, which is removed afterwards."""
        path = f"/tests/{uuid.uuid4().hex}"
        location = Resolver().locate(self.url("webhdfs", path))
        location.mkdirs()
        try:
            yield path
        finally:
            location.remove()


@dataclass(frozen=True)
class PrivateHdfs(Hdfs):
    state: Path
    variables: dict
    """What `start` exported."""

    def stop(self, daemon, how=signal.SIGKILL):
        """Kills "namenode", "datanode2" or the like. SIGSTOP leaves it connected but silent."""
        os.kill(int((self.state / f"{daemon}.pid").read_text()), how)


def hadoop(*arguments, **variables):
    """The output of one of Hadoop's own programs, named by its class after org.apache.hadoop."""
    command = [SCRIPT, "hadoop", *map(str, arguments)]
    return subprocess.check_output(command, text=True, env=SCRIPT_ENVIRONMENT | variables)


def shared_hdfs():
    available = "WEBHDFS_URL" in os.environ and "HDFS_URL" in os.environ
    require(available, 'needs HDFS: run eval "$(scripts/local-hdfs start)"')
    return Hdfs(os.environ["WEBHDFS_URL"], os.environ["HDFS_URL"])


@contextmanager
def private_hdfs(state, *options):
    """A cluster of its own in the folder `state`, for a test that breaks it. It starts in seconds."""
    shared_hdfs()  # Where that one runs, Java and Hadoop's jars are at hand.
    try:
        exports = subprocess.check_output(
            [SCRIPT, "start", *options, state], text=True, env=SCRIPT_ENVIRONMENT
        )
        values = dict(word.split("=", 1) for word in shlex.split(exports) if "=" in word)
        yield PrivateHdfs(values["WEBHDFS_URL"], values["HDFS_URL"], Path(state), values)
    finally:
        subprocess.run([SCRIPT, "stop", state], check=True)


@pytest.fixture
def hdfs():
    return shared_hdfs()


@pytest.fixture
def hdfs_path(hdfs):
    """An empty folder on the shared cluster, such as /tests/3f2a."""
    with hdfs.folder() as path:
        yield path


@pytest.fixture(params=TRANSPORTS)
def hdfs_url(request, hdfs, hdfs_path):
    """That folder's URL. The test runs once for each transport."""
    return hdfs.url(request.param, hdfs_path)
