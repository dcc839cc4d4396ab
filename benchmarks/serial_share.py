"""serial_share.py ARGUMENT ...: runs seq2sparse with one worker, and prints two times in seconds.

The first is spent in tasks, which more workers would share. The second is the CPU time of the threads that
join the output's files beside the tasks.
"""

import sys
import time

from seq2sparse import cli
from seq2sparse.engines.local import LocalEngine
from seq2sparse.engines.tuning import tune_process

task_seconds = []
untimed_map = LocalEngine.map


def timed_map(engine, task, *arguments):
    def timed(item):
        started = time.perf_counter()
        result = task(item)
        task_seconds.append(time.perf_counter() - started)
        return result

    return untimed_map(engine, timed, *arguments)


if __name__ == "__main__":
    LocalEngine.map = timed_map
    tune_process()
    exit_code = cli.run([*sys.argv[1:], "--workers", "1"])
    print(sum(task_seconds), time.process_time() - time.thread_time())
    sys.exit(exit_code)
