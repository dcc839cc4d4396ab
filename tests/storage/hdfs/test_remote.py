"""Both transports, against a real HDFS."""

import random
import signal
import socket
import subprocess
import sys

import pytest

from seq2sparse.errors import OptionError, StorageError
from seq2sparse.storage.publish import lock
from seq2sparse.storage.publish.work_folder import WORK_PREFIX
from seq2sparse.storage.resolve import Resolver
from tests.storage.trees import NEW, OLD, leftovers, names, output, read, run, write
from tests.support import running
from tests.support.hdfs import TRANSPORTS, private_hdfs
from tests.support.paths import ROOT


def impatient(monkeypatch, url, seconds=1):
    monkeypatch.setenv("SEQ2SPARSE_HDFS_TIMEOUT", str(seconds))
    return Resolver().locate(url)


@pytest.fixture
def unused_port():
    """Bound, so that nothing else can be there, but not listening."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


@pytest.mark.parametrize(("writer", "reader"), [TRANSPORTS, TRANSPORTS[::-1]])
def test_odd_names_mean_the_same_on_both_transports(hdfs, hdfs_path, writer, reader):
    odd = ["a b", "a%20b", "k=v+w", "#LATEST", "é中 ?&;,\\#", "100%/é+/plain"]
    files = {name: name.encode() for name in odd}
    folder = write(Resolver().locate(hdfs.url(writer, hdfs_path)), files)
    for name in files:
        (folder / name).rename(folder / f"{name} %2B")
        (folder / f"{name} %2B").rename(folder / name)
    assert read(Resolver().locate(hdfs.url(reader, hdfs_path))) == files


@pytest.mark.parametrize("name", ["a:b", "\udcff"])
def test_a_name_that_hdfs_cannot_hold_is_refused(remote, name):
    with pytest.raises(StorageError, match=r"(?i)invalid|UTF-8"):
        (remote / name).mkdirs()
    assert names(remote) == []


def test_the_user_is_hadoop_user_name_and_denied_is_not_missing(remote, monkeypatch):
    (remote / "private").mkdirs(private=True)
    monkeypatch.setenv("HADOOP_USER_NAME", "visitor")
    theirs = Resolver().locate(str(remote))
    monkeypatch.delenv("HADOOP_USER_NAME")
    for action in ((theirs / "private/f").stat, (theirs / "private").list, lambda: run(theirs / "out")):
        with pytest.raises(StorageError, match=f"{remote.path}.*Permission denied: user=visitor") as caught:
            action()
        assert "org.apache" not in str(caught.value)


def test_outputs_follow_hadoops_umask(hdfs, hdfs_url, hdfs_path):
    from hdfs import InsecureClient

    folder = Resolver(None, {"fs.permissions.umask-mode": "027"}).locate(hdfs_url)
    with output(folder / "out", temp_dir=folder / "temp") as held:
        write(held.staging, {"vectors/f": b""})
        held.publish()
        paths = [f"{hdfs_path}/out/vectors", f"{hdfs_path}/out/vectors/f", held.scratch.path]
        modes = [InsecureClient(hdfs.webhdfs_url).status(path)["permission"] for path in paths]
    assert modes == ["750", "640", "700"]


def test_overwrite_spares_an_input_that_is_named_by_the_other_transport(hdfs, hdfs_path):
    native, web = (Resolver().locate(hdfs.url(each, hdfs_path)) for each in ("hdfs", "webhdfs"))
    write(native, {"vectors/in": b""})
    assert web.contains(native / "vectors/in") and not (web / "vectors").contains(native)
    with pytest.raises(OptionError, match="reads"):
        output(web, overwrite=True, reads=[native / "vectors/in"])


def test_a_killed_runs_lease_ends_and_its_files_are_cleared(remote, local, monkeypatch):
    code = """
import os, sys
from seq2sparse.storage.resolve import Resolver
from tests.storage.trees import output, write
folder, temp_dir = map(Resolver().locate, sys.argv[1:])
with output(folder, temp_dir=temp_dir) as held:
    write(held.scratch, {"text": b""})
    os.kill(os.getpid(), 9)
"""
    subprocess.run([sys.executable, "-c", code, str(remote), str(local)], cwd=ROOT)
    assert leftovers(remote) and leftovers(local)
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1.0)
    run(remote, {"_SUCCESS": b""})
    assert (names(remote), names(local)) == (["_SUCCESS"], [])


def test_a_failed_swap_puts_the_old_result_back(remote, monkeypatch):
    real = type(remote.file_system).rename

    def rename(self, source, target):
        if WORK_PREFIX in source and source.endswith("staging/_SUCCESS"):
            raise OSError("refused")
        real(self, source, target)

    monkeypatch.setattr(type(remote.file_system), "rename", rename)
    old = {"vectors/part-0": b"old", "_SUCCESS": b""}
    with pytest.raises(StorageError, match="refused"):
        run(write(remote, old), {"vectors/new": b"", "_SUCCESS": b""})
    assert (read(remote), leftovers(remote)) == (old, [])


@pytest.mark.parametrize(
    ("transport", "port_of", "message"),
    [
        ("webhdfs", "hdfs", "RPC port, not its WebHDFS port; use hdfs://"),
        ("hdfs", "webhdfs", "HTTP port, use webhdfs://"),
    ],
)
def test_the_other_transports_port_is_recognised(hdfs, monkeypatch, transport, port_of, message):
    with pytest.raises(StorageError, match=message):
        impatient(monkeypatch, f"{transport}://{hdfs.address(port_of)}/", seconds=4).stat()


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("silent", [False, True])
def test_a_dead_name_node_is_named_or_passed_over(hdfs, unused_port, monkeypatch, transport, silent):
    if silent:
        unused_port.listen()
    dead = f"127.0.0.1:{unused_port.getsockname()[1]}"
    with pytest.raises(
        StorageError, match=f"NameNode {dead} " + ("does not answer" if silent else ".*refused")
    ):
        impatient(monkeypatch, f"{transport}://{dead}/", seconds=0.3).stat()
    assert impatient(monkeypatch, f"{transport}://{dead};{hdfs.address(transport)}/").stat().is_dir


def test_ctrl_c_ends_a_wait_for_a_silent_server(unused_port):
    unused_port.listen()
    code = (
        "import sys; from seq2sparse.storage.resolve import Resolver; Resolver().locate(sys.argv[1]).stat()"
    )
    url = f"hdfs://127.0.0.1:{unused_port.getsockname()[1]}/"
    client = subprocess.Popen([sys.executable, "-c", code, url], stderr=subprocess.DEVNULL)
    with client, unused_port.accept()[0]:
        client.send_signal(signal.SIGINT)
        assert client.wait() == -signal.SIGINT


def test_a_name_service_from_hadoops_properties(hdfs, unused_port):
    for transport, kind in [("webhdfs", "http"), ("hdfs", "rpc")]:
        properties = {
            "dfs.ha.namenodes.prod": "a,b",
            f"dfs.namenode.{kind}-address.prod.a": f"127.0.0.1:{unused_port.getsockname()[1]}",
            f"dfs.namenode.{kind}-address.prod.b": hdfs.address(transport),
        }
        assert Resolver(f"{transport}://prod", properties).locate("/").stat().is_dir


def test_a_data_node_that_stalls_and_then_dies_mid_run(tmp_path, monkeypatch):
    block = random.Random(1).randbytes(1 << 20)
    with private_hdfs(tmp_path) as cluster:
        write(Resolver().locate(cluster.url("webhdfs", "/")), {"large": block * 40, "out/_SUCCESS": b""})
        write(Resolver().locate(cluster.url("hdfs", "/out")), OLD)
        roots = [impatient(monkeypatch, cluster.url(each, "/")) for each in TRANSPORTS]
        readers = [(root / "large").open() for root in roots]
        assert [reader.read(1 << 20) for reader in readers] == [block, block]

        cluster.stop("datanode", signal.SIGSTOP)
        for root in roots:
            with pytest.raises(StorageError, match="DataNode"), (root / "stalled").create() as file:
                for _ in range(100):  # If all of this were accepted, it would be piling up in memory.
                    file.write(block)
                pytest.fail("writes are buffered without limit")

        cluster.stop("datanode")
        for root, reader in zip(roots, readers, strict=True):
            with pytest.raises(StorageError, match=r"large: .*DataNode"), reader:
                reader.read()
            with pytest.raises(StorageError, match=r"DataNode 127\.0\.0\.1:\d+ cannot be reached"):
                (root / "large").read_bytes()
            with pytest.raises(StorageError, match="DataNode"):
                run(root / "out", NEW)
            assert leftovers(root / "out") == []
            assert {name: (root / "out" / name).stat().size for name in OLD} == {
                k: len(v) for k, v in OLD.items()
            }


@pytest.mark.parametrize("listed", [0, 1])
def test_a_file_that_is_still_open_is_refused(listed, hdfs, hdfs_path, remote, tmp_path):
    """As Flume leaves them: the NameNode lists the length of the first flush, and DataNodes hold more."""
    from hdfs_native import Client

    rows = [b'{"text": "row %d of %s"}\n' % (number, b"many " * 40) for number in range(1000)]
    write(remote, {"in/closed.jsonl": b'{"text": "another row"}\n'})
    with Client(hdfs.hdfs_url).create(f"{hdfs_path}/in/open.jsonl") as file:
        file.write(b"".join(rows[:listed]))
        file.hsync()
        file.write(b"".join(rows[listed:]))
        assert (remote / "in/open.jsonl").stat().size == len(b"".join(rows[:listed]))
        outcome = running.run("-i", remote / "in", "-o", tmp_path / "out")
        assert outcome.refused(1, "open.jsonl", "open for writing", "recoverLease")
    running.ok("-i", remote / "in", "-x", 100, "-o", tmp_path / "out")
    assert len(running.records(tmp_path / "out", "tokenized-documents/part-*")) == 1001


@pytest.mark.parametrize("size", [0, 1 << 20, (1 << 20) + 1])
def test_a_closed_file_of_whole_blocks_is_not_taken_for_an_open_one(size, hdfs, hdfs_path, remote):
    from hdfs import InsecureClient

    InsecureClient(hdfs.webhdfs_url).write(f"{hdfs_path}/f", bytes(size), blocksize=1 << 20, replication=2)
    assert (remote / "f").read_bytes() == bytes(size)
