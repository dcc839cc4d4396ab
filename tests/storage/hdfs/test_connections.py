"""Real clusters with a sick DataNode, and with a NameNode that fails over."""

import random
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from hdfs import InsecureClient

from seq2sparse.storage.resolve import Resolver
from tests.support.compare import differences
from tests.support.hdfs import TRANSPORTS, hadoop, private_hdfs
from tests.support.paths import ROOT
from tests.support.remote_runs import download, upload
from tests.support.running import ok, spawn, write_corpus
from tests.support.spark import gate, process_at

HALF = random.Random(1).randbytes(20 << 20)
OPTIONS = ["-a", "tests.support.spark:words_at_gate", "-s", 1, "-nr", 2, "--workers", 1]


def runs_survive(fault, urls, tmp_path):
    """Brings the fault about in the middle of a run on each URL, and checks each result."""
    texts = [" ".join(f"w{n * step % 97}" for step in range(60)) for n in range(100)]
    with ThreadPoolExecutor() as pool, ExitStack() as gates:
        runs = []
        for number, url in enumerate(urls):
            waiting = gates.enter_context(gate(tmp_path / f"gate{number}"))
            source = write_corpus(tmp_path / "in.seq", [*texts, f"gate {waiting}"])
            arguments = ["-i", upload(source, url), "-o", f"{url}/out", "--tempDir", f"{url}/temp", *OPTIONS]
            runs.append(pool.submit(spawn, *arguments, cwd=ROOT))
            process_at(waiting)
        fault()
    assert [run.result().code for run in runs] == [0] * len(urls), [run.result() for run in runs]
    ok("-i", source, "-o", tmp_path / "local", *OPTIONS)
    for number, url in enumerate(urls):
        assert list(differences(tmp_path / "local", download(f"{url}/out", tmp_path / f"copy{number}"))) == []


def streams_survive(fault, urls):
    """Gives a `fault` that comes in the middle of reading and of writing a large file on each URL."""

    def in_the_middle():
        with ExitStack() as stack:
            folders = [Resolver().locate(url) for url in urls]
            for folder in folders:
                (folder / "old").concatenate([HALF, HALF])
            readers = [stack.enter_context((folder / "old").open()) for folder in folders]
            writers = [stack.enter_context((folder / "new").create()) for folder in folders]
            for reader, writer in zip(readers, writers, strict=True):
                writer.write(reader.read(len(HALF)))
            fault()
            for reader, writer in zip(readers, writers, strict=True):
                writer.write(reader.read())
        assert all((folder / "new").read_bytes() == HALF + HALF for folder in folders)

    return in_the_middle


@pytest.mark.parametrize("how", [signal.SIGSTOP, signal.SIGKILL], ids=["stopped", "killed"])
def test_one_data_node_of_three_is_lost(how, tmp_path, monkeypatch):
    monkeypatch.setenv("SEQ2SPARSE_HDFS_TIMEOUT", "4")
    with private_hdfs(tmp_path / "cluster", "--datanodes", "3") as cluster:
        urls = [cluster.url(transport, f"/{transport}") for transport in TRANSPORTS]
        runs_survive(streams_survive(lambda: cluster.stop("datanode2", how), urls), urls, tmp_path)
        client = InsecureClient(cluster.webhdfs_url)
        for transport in TRANSPORTS:
            paths = [f"/{transport}/new", f"/{transport}/out/tfidf-vectors/part-r-00001"]
            assert [client.status(path)["replication"] for path in paths] == [3, 3]


def test_the_active_name_node_dies_and_the_standby_takes_over(tmp_path, monkeypatch):
    with private_hdfs(tmp_path / "cluster", "--ha") as cluster, ThreadPoolExecutor() as pool:
        monkeypatch.setenv("HADOOP_CONF_DIR", cluster.variables["HADOOP_CONF_DIR"])

        def fail_over():
            """For a few seconds, no NameNode is active."""
            cluster.stop("namenode")
            pool.submit(
                hadoop,
                "hdfs.tools.DFSHAAdmin",
                "-transitionToActive",
                "--forceactive",
                "nn2",
                **cluster.variables,
            )

        urls = [f"{transport}://local/{transport}" for transport in TRANSPORTS]
        runs_survive(streams_survive(fail_over, urls), urls, tmp_path)
