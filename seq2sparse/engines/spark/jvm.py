"""The JVM of Spark's driver, where this process has to start it, and what its failures say."""

import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkRuntimeError
from pyspark.find_spark_home import _find_spark_home
from pyspark.java_gateway import launch_gateway

from seq2sparse.errors import OptionError, WorkerError

LOOPBACK = "127.0.0.1"
# For the JVM to remove its temporary files. Ctrl-C is to take effect within two seconds in all.
_EXIT_SECONDS = 0.8
_SETTINGS_VARIABLES = ("PYSPARK_SUBMIT_ARGS", "SPARK_SUBMIT_OPTS")
_END_OF_CAUSE = re.compile(r"\n\s+at |\s+SQLSTATE: |\nDriver stacktrace:|\nRun with --help")


@contextmanager
def jvm(master: str | None) -> Iterator[None]:
    """Gives pyspark a JVM, unless it has one, as under spark-submit. Only one started here is ended."""
    logging.getLogger().addFilter(_is_not_from_py4j)
    logging.getLogger("py4j").addHandler(logging.NullHandler())
    if SparkContext._gateway or is_submitted():
        SparkContext._ensure_initialized()
        yield
        return
    _check_installation()
    # Found by comparison, since a signal may come before pyspark has told us the process.
    earlier = set(psutil.Process().children())
    started = None
    try:
        gateway = _launch(master)
        started = [psutil.Process(gateway.proc.pid)]
        SparkContext._ensure_initialized(gateway=gateway)
        yield
    finally:
        _end(started or list(set(psutil.Process().children()) - earlier))
        SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None


def is_submitted() -> bool:
    """Whether spark-submit started this process."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_local(master: str | None) -> bool:
    return bool(master and master.startswith("local"))


def wants_log(*settings: str) -> bool:
    """Whether the user has configured Spark's logging: in its files, in a variable or in `settings`."""
    folder = Path(os.environ.get("SPARK_CONF_DIR") or Path(_find_spark_home(), "conf"))
    texts = [*settings, *(os.environ.get(name, "") for name in _SETTINGS_VARIABLES)]
    with suppress(OSError):
        texts.append((folder / "spark-defaults.conf").read_text(errors="replace"))
    mentioned = re.search(r"^[^#\n]*(log4j|spark\.log\.level)", "\n".join(texts), re.MULTILINE)
    return bool(mentioned) or (folder / "log4j2.properties").exists()


def cause_in(report: str) -> str:
    """The line that matters in a JVM's report: the last before its stack, where a Python traceback ends."""
    lines = _END_OF_CAUSE.split(report)[0].strip().splitlines()
    line = lines[-1] if lines else "no reason was given"
    return re.sub(r"^.*\b(org\.apache|java)\.[\w.$]+: ", "", line).strip(" :.")[:500]


def _check_installation() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which(f"{home}/bin/java" if home else "java"):
        where = f"JAVA_HOME is {home}, which has no bin/java" if home else "there is no java on PATH"
        raise OptionError(f"--engine spark needs Java, and {where}: install Java 17, or set JAVA_HOME to it")
    if not shutil.which(f"{_find_spark_home()}/bin/spark-submit"):
        raise OptionError(
            f"SPARK_HOME is {_find_spark_home()}, which has no bin/spark-submit: mend or unset it"
        )


def _launch(master: str | None) -> Any:
    conf = SparkConf(loadDefaults=False).setAll([("spark.master", master)] if master else [])
    # The master and the workers of a local-cluster take their address from this variable alone.
    sets_address = is_local(master) and "SPARK_LOCAL_IP" not in os.environ
    with tempfile.TemporaryFile() as log:
        try:
            if sets_address:
                os.environ["SPARK_LOCAL_IP"] = LOOPBACK
            streams = {"stdout": 2} if wants_log() else {"stdout": log, "stderr": log}
            return launch_gateway(conf, streams)  # type: ignore[no-untyped-call]
        except PySparkRuntimeError:
            log.seek(0)
            cause = cause_in(log.read().decode(errors="replace"))
            raise WorkerError(f"Spark did not start: {cause}; check --master and Java's version") from None
        finally:
            if sets_address:
                del os.environ["SPARK_LOCAL_IP"]


def _end(processes: list[psutil.Process]) -> None:
    """Also ends their local executors and Python workers, which might write to a removed scratch folder."""
    descendants = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            descendants += process.children(recursive=True)
            process.terminate()
    _, left = psutil.wait_procs(processes, _EXIT_SECONDS)
    for process in left + descendants:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(left)


def _is_not_from_py4j(record: logging.LogRecord) -> bool:
    """When a JVM goes, py4j logs a traceback to the root logger, besides raising the error."""
    return Path(record.pathname).parent.name != "py4j"
