import pytest

from seq2sparse.storage.resolve import Resolver
from tests.support.hdfs import TRANSPORTS, hdfs, hdfs_path, hdfs_url  # noqa: F401
from tests.support.s3 import relay, s3_url  # noqa: F401


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, tmp_path_factory):
    """No Hadoop settings, and a home and a working folder that no test could miss."""
    for name in ("HADOOP_CONF_DIR", "HADOOP_HOME", "HADOOP_USER_NAME", "SEQ2SPARSE_HDFS_TOKEN"):
        monkeypatch.setenv(name, "")  # So that what a transport sets is undone too.
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path_factory.mktemp("system-temp")))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture
def local(tmp_path):
    return Resolver().locate(str(tmp_path))


@pytest.fixture(params=["local", *TRANSPORTS, "s3"])
def root(request):
    """An empty folder on each kind of storage."""
    if request.param == "local":
        return request.getfixturevalue("local")
    if request.param == "s3":
        return Resolver().locate(request.getfixturevalue("s3_url"))
    path = request.getfixturevalue("hdfs_path")
    return Resolver().locate(request.getfixturevalue("hdfs").url(request.param, path))


@pytest.fixture
def remote(hdfs_url):  # noqa: F811
    return Resolver().locate(hdfs_url)
