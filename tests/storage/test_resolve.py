import sys

import pytest

from seq2sparse.errors import InputError, OptionError
from seq2sparse.storage.resolve import Resolver, honours
from tests.storage.trees import write


def site(path, properties, extra=""):
    rows = "".join(f"<property><name>{k}</name><value>{v}</value></property>" for k, v in properties.items())
    path.write_text(
        f'<configuration xmlns:xi="http://www.w3.org/2001/XInclude">{rows}{extra}</configuration>'
    )


def name_nodes(location):
    return location.file_system.cluster.name_nodes


@pytest.mark.parametrize(
    "text", ["file:///a/b c%20", "file:/a/b c%20", "FILE://localhost/a/b c%20/", "//a/./b c%20"]
)
def test_file_urls_are_local_and_literal(text):
    assert Resolver().locate(text).path == "/a/b c%20"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "unset"),
        ("gs://bucket/x", "gs:// is not supported"),
        ("s3:///x", "names no bucket"),
        ("s3a://key:secret@bucket/x", "takes no user"),
        ("s3://key:secret/more@bucket/x", "name alone"),
        ("s3://bucket/x?X-Amz-Signature=secret", "takes no user"),
        ("file://tmp/x", "three slashes"),
        ("hdfs:///x", "names no NameNode"),
        ("webhdfs://nn:port/x", "host:port"),
        ("webhdfs://nn:99999/x", "host:port"),
        ("webhdfs://me:secret@nn/x", "takes no user"),
        ("webhdfs://nn/x?delegation=secret", "takes no user"),
    ],
)
def test_bad_paths_are_refused(text, message):
    with pytest.raises(OptionError, match=message) as caught:
        Resolver().locate(text)
    assert "secret" not in str(caught.value)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "hdfs_native", None)
    with pytest.raises(OptionError, match="'hdfs' extra"):
        Resolver().locate("hdfs://nn/x")


@pytest.mark.parametrize(
    "resolver",
    [
        Resolver("hdfs://nn:9000"),
        Resolver("nn:9000"),
        Resolver(None, {"fs.defaultFS": "hdfs://nn:9000/"}),
        Resolver(None, {"fs.default.name": "hdfs://nn:9000"}),
    ],
)
def test_a_default_file_system_takes_plain_paths(resolver, monkeypatch):
    monkeypatch.setenv("HADOOP_USER_NAME", "etl")
    assert str(resolver.locate("/a/../b")) == str(resolver.locate("hdfs:///b")) == "hdfs://nn:9000/b"
    assert str(resolver.locate("b")) == "hdfs://nn:9000/user/etl/b"
    assert str(resolver.locate("/b").parent) == "hdfs://nn:9000/"
    assert resolver.locate("file:///b").is_local and resolver.locate("/dev/stdout").is_local


@pytest.mark.parametrize("default_fs", ["local", "file:///"])
def test_the_default_file_system_may_be_local(default_fs):
    assert Resolver(default_fs).locate("a") == Resolver().locate("a")


def test_hadoop_configuration_names_the_cluster_but_leaves_plain_paths_local(tmp_path, monkeypatch):
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    site(tmp_path / "core-site.xml", {"fs.defaultFS": "hdfs://${service}", "service": "prod"})
    site(tmp_path / "hdfs-site.xml", {"dfs.ha.namenodes.prod": "a, b"}, '<xi:include href="nodes.xml"/>')
    site(tmp_path / "nodes.xml", {f"dfs.namenode.rpc-address.prod.{node}": f"{node}:1" for node in "ab"})
    assert Resolver().locate("/x").is_local
    assert name_nodes(Resolver().locate("hdfs:///x")) == ("a:1", "b:1")
    assert name_nodes(Resolver(None, {"dfs.ha.namenodes.prod": "b"}).locate("hdfs://prod/x")) == ("b:1",)
    with pytest.raises(OptionError, match=r"dfs\.namenode\.http-address\.prod\.a"):
        Resolver().locate("webhdfs://prod/x")
    (tmp_path / "core-site.xml").write_text("<configuration>")
    with pytest.raises(OptionError, match=r"core-site\.xml"):
        Resolver().locate("hdfs:///x")


def test_default_ports_and_several_name_nodes():
    assert name_nodes(Resolver().locate("swebhdfs://a;b:5/x")) == ("a:9871", "b:5")


def test_which_properties_are_honoured():
    assert all(map(honours, ["fs.defaultFS", "fs.default.name", "dfs.namenode.http-address.prod.a"]))
    assert not any(map(honours, ["mapred.job.queue.name", "dfs.replication"]))


def test_globs_and_comma_lists(root):
    write(root, dict.fromkeys(["a/1", "a/2", "a/.3", "b/1", "c/[1]", "c/1", "c/x,y", "c/{z}", "c/*"], b""))
    for pattern, expected in {
        "@/a": "a",
        "@/a/*": "a/1 a/2",
        "@/?/1": "a/1 b/1 c/1",
        "@/[a-b]/[^1]": "a/2",
        "@/{b,a}/1": "b/1 a/1",
        "@/{a/{1,2},b,none}": "a/1 a/2 b",
        "@/b/1,@/a/{2,1},@/b/?": "b/1 a/2 a/1",
        "@/c/[1]": "c/[1]",
        "@/c/x,y": "c/x,y",
        "@/c/{z}": "c/{z}",
        r"@/*/\[1\]": "c/[1]",
        r"@/[c]/\**": "c/*",
        ",".join(["@/a/1"] * 300): "a/1",
    }.items():
        found = Resolver().expand(pattern.replace("@", str(root)))
        assert [entry.location.relative_to(root) for entry in found] == expected.split(), pattern
    for pattern in ["@/none", "@/a/none*", "@/a,@/none", "@/{none"]:
        with pytest.raises(InputError, match=r"none.*no such file"):
            Resolver().expand(pattern.replace("@", str(root)))


def test_a_long_list_of_plain_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [f"part-{number:05}" for number in range(50)]
    write(Resolver().locate("."), dict.fromkeys(files, b""))
    assert [str(entry.location) for entry in Resolver().expand(",".join(files))] == files


def test_s3_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    with pytest.raises(OptionError, match=r"s3a:// needs the 's3' extra"):
        Resolver().locate("s3a://bucket/corpus")
