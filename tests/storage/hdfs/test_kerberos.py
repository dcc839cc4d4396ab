"""A secured HDFS with a real KDC. Each run is a process of its own, with its own ticket."""

import os
import shutil
import subprocess
import time
from importlib.util import find_spec
from unittest import mock

import pytest

from tests.support.compare import differences
from tests.support.hdfs import TRANSPORTS, hadoop, private_hdfs
from tests.support.paths import DATA, require
from tests.support.remote_runs import SMALL
from tests.support.running import spawn

pytestmark = pytest.mark.parametrize("transport", TRANSPORTS)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require(find_spec("gssapi"), "needs the kerberos extra")
    require(shutil.which("kadmin.local", path="/usr/sbin"), "needs krb5-kdc and krb5-admin-server")
    with private_hdfs(tmp_path_factory.mktemp("secured"), "--kerberos") as started:
        hadoop("fs.FsShell", "-chmod", "777", "/", **started.variables)
        yield started


@pytest.fixture
def as_alice(cluster, tmp_path):
    """The environment of a user who has no ticket yet."""
    return os.environ | cluster.variables | {"KRB5CCNAME": str(tmp_path / "ticket")}


def kinit(cluster, environment, *options):
    keytab = cluster.state / "hdfs-data" / "keytab"
    subprocess.run(["kinit", *options, "-k", "-t", keytab, "alice"], env=environment, check=True)


def vectorize(url, environment, *more):
    return spawn("-i", SMALL, "-o", url, "-ow", "--workers", 2, "-q", *more, env=environment)


def assert_written_by_alice(cluster, path, tmp_path):
    assert hadoop("fs.FsShell", "-stat", "%u", f"{path}/_SUCCESS", **cluster.variables) == "alice\n"
    hadoop("fs.FsShell", "-get", path, tmp_path / "copy", **cluster.variables)
    assert list(differences(DATA / "expected" / "default", tmp_path / "copy")) == []


def test_a_ticket_serves_every_worker_and_names_the_home_folder(transport, cluster, as_alice, tmp_path):
    kinit(cluster, as_alice)
    outcome = spawn(
        *("-fs", cluster.url(transport, ""), "-i", SMALL.as_uri(), "-o", transport, "--tempDir", "temp"),
        env=as_alice,
    )
    assert outcome.code == 0, outcome
    assert_written_by_alice(cluster, f"/user/alice/{transport}", tmp_path)


def test_a_delegation_token_needs_no_ticket(transport, cluster, as_alice, tmp_path):
    kinit(cluster, as_alice)
    if transport == "hdfs":
        ticket = {"KRB5CCNAME": as_alice["KRB5CCNAME"]}
        hadoop(
            "hdfs.tools.DelegationTokenFetcher",
            "--renewer",
            "alice",
            tmp_path / "token",
            **cluster.variables | ticket,
        )
        token = {"HADOOP_TOKEN_FILE_LOCATION": str(tmp_path / "token")}
    else:
        import requests

        from seq2sparse.storage.hdfs.kerberos import negotiate_with

        with mock.patch.dict(os.environ, as_alice):
            url = f"{cluster.webhdfs_url}/webhdfs/v1/?op=GETDELEGATIONTOKEN"
            answer = requests.get(url, auth=negotiate_with(cluster.address(transport)))
        token = {"SEQ2SPARSE_HDFS_TOKEN": answer.json()["Token"]["urlString"]}
    os.remove(as_alice["KRB5CCNAME"])
    url = cluster.url(transport, f"/token-{transport}")
    outcome = vectorize(url, as_alice | token, "--tempDir", f"{url}-temp")
    assert outcome.code == 0, outcome
    assert_written_by_alice(cluster, f"/token-{transport}", tmp_path)
    if transport == "webhdfs":
        with mock.patch.dict(os.environ, as_alice):
            kinit(cluster, as_alice)
            query = {"op": "CANCELDELEGATIONTOKEN", "token": token["SEQ2SPARSE_HDFS_TOKEN"]}
            auth = negotiate_with(cluster.address(transport))
            assert requests.put(f"{cluster.webhdfs_url}/webhdfs/v1/", params=query, auth=auth).ok
        assert vectorize(url, as_alice | token).refused(1, "delegation token", "get a new one")


def test_no_ticket(transport, cluster, as_alice):
    assert vectorize(cluster.url(transport, "/out"), as_alice).refused(1, "no Kerberos ticket", "kinit")


def test_an_expired_ticket(transport, cluster, as_alice):
    kinit(cluster, as_alice, "-l", "1s")
    time.sleep(7)  # Its life, and the clock skew that the realm allows.
    assert vectorize(cluster.url(transport, "/out"), as_alice).refused(1, "ticket has expired", "kinit")


def test_kerberos_is_not_switched_on(transport, cluster, as_alice):
    outcome = vectorize(
        cluster.url(transport, "/out"), as_alice | {"HADOOP_CONF_DIR": "", "SEQ2SPARSE_HDFS_TIMEOUT": "4"}
    )
    assert outcome.refused(1, "needs Kerberos", "-Dhadoop.security.authentication=kerberos")
