"""Child processes, which do all the reading and auditing. So long work can be ended for sure, and a crash is survived.

A child is sent a function with its arguments, and sends back its progress and then the outcome. Only this package's
two ends write to those pipes.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Generic, TypeVar, cast

from evenhand.core import InputError, Question

Value = TypeVar("Value")

_CHILD = "from evenhand.app.workers import work_for_parent; work_for_parent()"
_ENDED = "The work ended unexpectedly, perhaps for lack of memory. Try again, or use fewer rows or columns."


class Work(Generic[Value]):
    """One call. When it is over it has a ``value`` or an ``error``, unless it ``is_cancelled``."""

    def __init__(self, child: "subprocess.Popen[bytes]") -> None:
        self.value: Value | None = None
        self.error: InputError | None = None
        self.is_cancelled = False
        #: How much of the current pass over the file is done, from 0 to 1.
        self.share = 0.0
        self._child, self._over, self._lock = child, threading.Event(), threading.Lock()

    @property
    def is_busy(self) -> bool:
        return not self._over.is_set()

    def wait(self, seconds: float) -> None:
        self._over.wait(seconds)

    def cancel(self) -> None:
        with self._lock:
            if self.is_busy:
                self.is_cancelled = True
                self._child.kill()
                self._child.wait()
                self._over.set()

    def follow(self, call: object, release: Callable[[bool], None]) -> None:
        """Hand the call over and hear the child out. ``release`` is told whether it can be used again."""
        calls, replies = cast(tuple[IO[bytes], IO[bytes]], (self._child.stdin, self._child.stdout))
        is_sound = True
        try:
            _send(calls, call)
            while isinstance(outcome := pickle.load(replies), float):
                self.share = outcome
        except (OSError, EOFError, pickle.UnpicklingError):
            outcome, is_sound = (None, InputError(_ENDED)), False
        with self._lock:
            release(is_sound and not self.is_cancelled)
            if not self.is_cancelled:
                self.value, self.error = outcome
            self._over.set()


class Children:
    """One child is kept waiting, since starting one takes longer than most audits."""

    def __init__(self, folder: Path) -> None:
        self._environment = os.environ | dict.fromkeys(["TMPDIR", "POLARS_TEMP_DIR"], str(folder))
        self._children: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._idle: subprocess.Popen[bytes] | None = self._new_child()

    def start(self, function: Callable[..., Value], *arguments: Any) -> Work[Value]:
        """The function takes ``progress`` after these arguments."""
        with self._lock:
            child, self._idle = self._idle, None
            if child is None or child.poll() is not None:
                child = self._new_child()
        work = Work[Value](child)

        def release(is_sound: bool) -> None:
            with self._lock:
                if is_sound and self._idle is None:
                    self._idle = child
                else:
                    self._children.discard(child)
                    _end(child)

        threading.Thread(target=work.follow, args=[(function, arguments), release], daemon=True).start()
        return work

    def close(self) -> None:
        with self._lock:
            for child in self._children:
                child.kill()
                child.wait()

    def _new_child(self) -> "subprocess.Popen[bytes]":
        # In a session of its own, a child does not get the terminal's Ctrl-C.
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self._environment,
            start_new_session=True,
        )
        self._children.add(child)
        return child


def _end(child: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), child:
        child.kill()


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def work_for_parent() -> None:
    """A child's life. It ends as soon as its parent does, even in the middle of a call."""
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
    replies = os.fdopen(os.dup(1), "wb")
    # Whatever a library prints must not reach the pipe.
    os.dup2(2, 1)

    def listen() -> None:
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, arguments = calls.get()
        outcome: tuple[object, InputError | None]
        try:
            outcome = function(*arguments, lambda done, total: _send(replies, done / max(total, 1))), None
        except InputError as error:
            outcome = None, error if isinstance(error, Question) else InputError(str(error))
        except (OSError, MemoryError) as error:
            outcome = None, InputError(f"{error}." if isinstance(error, OSError) else _ENDED)
        except BaseException as error:
            traceback.print_exc()
            outcome = None, InputError(f"Evenhand failed with {type(error).__name__}. Its terminal has the details.")
        _send(replies, outcome)
