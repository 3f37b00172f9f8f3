"""Running some work in a process that is killed at a chosen step."""

import os
import signal
import sqlite3
import sys
import traceback
from itertools import count

_CHANGES = ("os.rename", "os.remove", "os.rmdir")
_STATEMENTS = ("INSERT", "UPDATE", "DELETE", "CREATE", "COMMIT")


def run_until_killed(work, step):
    """Each change to a file or to the database is a step. Returns whether the work got as far as that one."""
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return code != 0
    steps, connect = count(1), sqlite3.connect

    def take_step(is_change):
        if is_change and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def watched(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.execute("PRAGMA cache_size = 1")  # Unfinished transactions then reach the file, as large ones do.
        connection.set_trace_callback(lambda statement: take_step(statement.lstrip().startswith(_STATEMENTS)))
        return connection

    try:
        sqlite3.connect = watched
        sys.addaudithook(lambda event, _: take_step(event in _CHANGES))
        work()
        os._exit(0)
    finally:
        os.write(2, traceback.format_exc().encode())
        os._exit(1)
