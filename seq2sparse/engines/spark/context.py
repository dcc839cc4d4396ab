"""Finds or makes the SparkContext, with defaults that yield to the user's configuration."""

import os
import re
import socket
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from pyspark import SparkConf, SparkContext

from seq2sparse.engines.spark.jvm import LOOPBACK, cause_in, is_local, is_submitted, jvm, wants_log
from seq2sparse.errors import OptionError, Seq2SparseError, WorkerError
from seq2sparse.timeouts import in_background

# Results are the indexes of scratch files, which the driver needs however many they are.
_DEFAULTS = {"spark.driver.maxResultSize": "0"}
_LOCAL_DEFAULTS = {
    "spark.ui.enabled": "false",
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
}
_CONNECT_SECONDS = 5
_STOP_SECONDS, _HURRIED_STOP_SECONDS = 30, 0.3


@contextmanager
def spark_context(master: str | None, local_cores: int, patience: float) -> Iterator[SparkContext]:
    """The caller's own context, which is left running, or else a new one."""
    if active := SparkContext._active_spark_context:
        if master and master != active.master:
            raise OptionError(f"--master is {master}, but Spark is running on {active.master}: leave it out")
        yield active
        return
    with jvm(master):
        context = _connect(_configuration(master, local_cores), patience)
        seconds = _HURRIED_STOP_SECONDS
        try:
            yield context
            seconds = _STOP_SECONDS
        except Seq2SparseError:
            seconds = _STOP_SECONDS
            raise
        finally:
            warnings.filterwarnings("ignore", "Unable to cleanly shutdown Spark JVM")
            wait([in_background(context.stop)], seconds)


def _configuration(master: str | None, local_cores: int) -> SparkConf:
    conf = SparkConf()  # It holds what spark-submit and spark-defaults.conf have set.
    master = master or conf.get("spark.master", "local[*]")
    if threads := re.fullmatch(r"local(?:\[(\*|\d+)\])?", master):
        # Without a second number, a local master retries nothing.
        cores = local_cores if threads[1] == "*" else threads[1] or 1
        master = f"local[{cores},{conf.get('spark.task.maxFailures', '4')}]"
    conf.setMaster(master)
    conf.set("spark.ui.showConsoleProgress", "false")  # It would draw over ours.
    if conf.get("spark.app.name", "") in ("", "pyspark-shell", "__main__.py"):
        conf.setAppName("seq2sparse")
    for name, value in (_DEFAULTS | (_LOCAL_DEFAULTS if is_local(master) else {})).items():
        conf.setIfMissing(name, value)
    if is_submitted() and not wants_log(conf.toDebugString()):
        conf.set("spark.log.level", "OFF")
    return conf


def _connect(conf: SparkConf, patience: float) -> SparkContext:
    master = conf.get("spark.master", "")
    if master.startswith("spark://"):
        _check_reachable(master)
    # Made in the main thread, it would also replace the handler of Ctrl-C.
    starting = in_background(lambda: SparkContext(conf=conf))
    if not wait([starting], patience).done:
        raise WorkerError(
            f"Spark's master {master} did not accept the job within {patience:g} s: check the address and "
            "the queue, or raise SEQ2SPARSE_SPARK_TIMEOUT"
        )
    if error := starting.exception():
        raise WorkerError(f"Spark did not start on {master}: {cause_in(str(error))}; check its configuration")
    context = starting.result()
    # It would print a traceback when the JVM goes.
    context._accumulatorServer.handle_error = lambda *_: None  # type: ignore[method-assign]
    if "PYSPARK_PYTHON" not in os.environ:
        default = sys.executable if is_local(master) else context.pythonExec
        context.pythonExec = conf.get("spark.pyspark.python", default)
    return context


def _check_reachable(master: str) -> None:
    """Spark itself tries for a minute, and then does not say why it gave up."""
    reason = "it is not host:port"
    for address in master.removeprefix("spark://").split(","):
        with suppress(ValueError):
            parts = urlsplit(f"//{address}")
            try:
                if parts.hostname and parts.port:
                    return socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
            except OSError as error:
                reason = error.strerror or str(error)
    raise WorkerError(f"Spark's master {master} cannot be reached ({reason}): check --master")
