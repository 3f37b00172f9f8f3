"""The lock keeps others out whichever way each side takes it."""

import threading

import pytest
from filelock import FileLock, Timeout

from gptme_ambient.store.files import BusyError, locked


def test_a_free_lock_keeps_out_filelock_and_ourselves_until_it_is_released(tmp_path):
    with locked(file := tmp_path / "a.lock"):
        with pytest.raises(Timeout):
            FileLock(file).acquire(timeout=0)
        with pytest.raises(BusyError), locked(file, 0):
            pass
    with FileLock(file, timeout=0), pytest.raises(BusyError), locked(file, 0):
        pass


def test_a_lock_that_is_waited_for_is_held_by_one_at_a_time(tmp_path):
    (counter := tmp_path / "count").write_text("0")

    def add():
        for _ in range(20):
            with locked(tmp_path / "a.lock"):
                counter.write_text(str(int(counter.read_text()) + 1))

    threads = [threading.Thread(target=add) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert counter.read_text() == "80"
