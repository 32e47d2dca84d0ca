"""Work in a child process."""

import os
import time
from contextlib import closing

from evenhand.app.workers import Children


def halfway_for_ever(progress):
    progress(1, 2)
    time.sleep(600)


def crash(progress):
    os._exit(1)


def own_id(progress):
    os.write(1, b"A library's own output\n")
    return os.getpid()


def test_work_reports_progress_and_its_cancellation_or_crash_harms_no_other(tmp_path, monkeypatch, request):
    monkeypatch.setenv(
        "PYTHONPATH", str(request.config.rootpath), prepend=os.pathsep if "PYTHONPATH" in os.environ else None
    )
    with closing(Children(tmp_path)) as workers:
        long, quick = workers.start(halfway_for_ever), workers.start(own_id)
        while long.is_busy and not long.share:
            long.wait(0.02)
        long.cancel()
        quick.wait(60)
        assert (long.share, long.is_cancelled, long.error, quick.error) == (0.5, True, None, None)
        (again := workers.start(own_id)).wait(60)
        assert again.value == quick.value != os.getpid()
        (crashed := workers.start(crash)).wait(60)
        assert "ended unexpectedly" in str(crashed.error)
