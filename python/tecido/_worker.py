"""The library works on a thread of its own, while the caller's thread waits and handles signals as usual.

That thread also holds the GPU's context and OpenMP's pool, so the caller's threads are left as they were,
and may fork.
"""

import inspect
import threading
import warnings
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from typing import Any, TypeVar

from tecido import _core
from tecido._errors import InputError, RunError, TecidoWarning

T = TypeVar("T")
Task = tuple[Callable[[_core.Job], Any], _core.Job, Future[Any]]

POLL_S = 0.05


class Worker:
    """Does one task at a time. `reword` turns the library's messages into the user's terms."""

    def __init__(self, reword: Callable[[str], str] = str) -> None:
        self._reword = reword
        self._tasks: SimpleQueue[Task | None] = SimpleQueue()
        self._jobs: set[_core.Job] = set()
        #: Objects that must also be destroyed on the worker's thread.
        self.held: dict[object, Any] = {}
        self._keys: set[object] = set()
        self._thread = threading.Thread(target=_serve, args=(self._tasks, self.held), daemon=True)
        self._thread.start()
        self.close = weakref.finalize(self, _finish, self._thread, self._tasks, self._jobs)

    def call(self, task: Callable[[_core.Job], T], *, keeps_state: bool = False) -> T:
        """If the wait ends with an exception, as at Ctrl-C, the task is stopped before that is passed on."""
        if not self.close.alive or not self._thread.is_alive():
            raise RunError("the simulation is closed, or belongs to another process. Make a new one.")
        job = _core.Job(keeps_state)
        future: Future[T] = Future()
        try:
            self._jobs.add(job)
            self._tasks.put((task, job, future))
            self._wait(job, future)
        except BaseException:
            job.ask_to_stop()
            self._wait_for_stop(future)
            raise
        finally:
            self._jobs.discard(job)
        if isinstance(error := future.exception(), InputError | RunError):
            raise type(error)(self._reword(str(error)))
        return future.result()

    def hold(self, make: Callable[[_core.Job], Any]) -> object:
        """Makes an object for `held`, and gives its key."""
        key, held = object(), self.held
        self._keys.add(key)
        try:
            self.call(lambda job: held.update({key: make(job)}))
        except BaseException:
            self.release(key)
            raise
        return key

    def release(self, key: object) -> None:
        """The worker closes with the last of them."""
        self._keys.discard(key)
        held = self.held
        self._tasks.put((lambda _: held.pop(key, None) is None, _core.Job(False), Future()))
        if not self._keys:
            self.close()

    def _wait(self, job: _core.Job, future: Future[Any]) -> None:
        told = 0
        while True:
            is_done = bool(wait([future], POLL_S).done)
            for message in job.warnings()[told:]:
                told += 1
                warnings.warn(self._reword(message), TecidoWarning, stacklevel=_level_of_user())
            if is_done:
                return
            if not self._thread.is_alive() and not future.done():
                raise RunError("the simulation was closed. Make a new one.")

    def _wait_for_stop(self, future: Future[Any]) -> None:
        while not future.cancel() and not wait([future], POLL_S).done:
            pass


def _serve(tasks: SimpleQueue[Task | None], held: dict[object, Any]) -> None:
    while (entry := tasks.get()) is not None:
        _perform(*entry)
        del entry  # it may be all that keeps the worker's owner alive
    held.clear()


def _perform(task: Callable[[_core.Job], T], job: _core.Job, future: Future[T]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        future.set_result(task(job))
    except Exception as error:
        future.set_exception(error.with_traceback(None))


def _finish(thread: threading.Thread, tasks: SimpleQueue[Task | None], jobs: set[_core.Job]) -> None:
    for job in list(jobs):
        job.ask_to_stop()
    tasks.put(None)
    if thread is not threading.current_thread():
        thread.join()


def _level_of_user() -> int:
    """The `stacklevel` at which this function's caller reaches code outside the package."""
    level, frame = 0, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
