"""Runs the library's calls on a thread of their own, while the caller's thread shows their progress and takes Ctrl-C.

That thread also keeps Kino's OpenMP team apart from any that PyTorch has on the caller's.
"""

import locale
import os
import queue
import signal
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, cast

from ._display import Display
from ._library import Error, KinoWarning, ffi, lib, new_arena, text_of

T = TypeVar("T")
WARNING = "kino: warning: "


class Progress(NamedTuple):
    """Where a call is, such as ("train", 120, 480, "loss 0.0312"). A line of text has only its `detail`."""

    label: str
    done: int
    total: int
    detail: str


Listener = bool | Callable[[Progress], object]


@contextmanager
def listening(progress: Listener) -> Iterator[Callable[[Progress], None]]:
    """Gives the function that passes each event on: as a warning, to the user's function, or to the display."""
    display = Display()

    def tell(event: Progress) -> None:
        if not event.label and event.detail.startswith(WARNING):
            warnings.warn(event.detail.removeprefix(WARNING), KinoWarning, stacklevel=1)
        elif progress is True:
            display.show(*event)
        elif progress and (event.label or event.detail):
            progress(event)

    try:
        yield tell
    finally:
        display.close()


@dataclass
class _Call:
    work: Callable[[Any], object]
    events: "queue.SimpleQueue[Progress | None]" = field(default_factory=queue.SimpleQueue)
    result: object = None
    failure: BaseException | None = None  # the first, which is the cause of any others
    over: bool = False

    def fail(self, failure: BaseException) -> None:
        self.failure = self.failure or failure

    def end(self) -> None:
        self.over = True
        self.events.put(None)


class _Runner:
    """The thread, and the call that it is in."""

    def __init__(self) -> None:
        self.turn = threading.Lock()
        self.waiting: queue.SimpleQueue[_Call] | None = None
        self.call: _Call | None = None

    def submit(self, call: _Call) -> None:
        if self.waiting is None:
            self.waiting = queue.SimpleQueue()
            threading.Thread(target=self.serve, args=[self.waiting], name="kino", daemon=True).start()
        self.call = call
        self.waiting.put(call)

    @staticmethod
    def serve(waiting: "queue.SimpleQueue[_Call]") -> None:
        while True:
            call = waiting.get()
            try:
                with new_arena() as arena:
                    call.result = call.work(arena)
            except BaseException as failure:
                call.fail(failure)
            call.end()
            del call  # and with it the caller's arrays


_runner = _Runner()
_thread = threading.local()
os.register_at_fork(after_in_child=_runner.__init__)  # type: ignore[misc]  # a child has none of our threads


@contextmanager
def inside_call() -> Iterator[None]:
    """Around users' code that a call runs. If that code calls Kino too, it must not wait for its turn."""
    before, _thread.inside = getattr(_thread, "inside", False), True
    try:
        yield
    finally:
        _thread.inside = before


def _wait(call: _Call, tell: Callable[[Progress], None]) -> None:
    """Whatever is raised here, Ctrl-C above all, asks the call to save and stop."""
    while not (call.over and call.events.empty()):
        try:
            with suppress(queue.Empty):
                event = call.events.get(timeout=0.2)
                if event and not call.failure:
                    with inside_call():
                        tell(event)
        except BaseException as failure:
            call.fail(failure)
            lib.kino_interrupt(signal.SIGINT)


def run(work: Callable[[Any], T], progress: Listener = False) -> T:
    """Gives work(arena), and frees the arena. Calls from several threads take turns."""
    if getattr(_thread, "inside", False):
        with new_arena() as arena:
            return work(arena)
    if locale.localeconv()["decimal_point"] != ".":  # C would read 0.5 as 0
        raise Error('Kino needs a decimal point in numbers: call locale.setlocale(locale.LC_NUMERIC, "C")')
    call = _Call(work)
    with _runner.turn, listening(progress) as tell:
        lib.kino_reset_call()
        try:
            _runner.submit(call)
            _wait(call, tell)
        finally:
            _runner.call = None
    if call.failure:
        raise call.failure
    return cast(T, call.result)


def report_failure(failure: BaseException) -> None:
    """Has the call raise an exception of a model's code. Under the command there is no caller, so it is printed."""
    if _runner.call:
        _runner.call.fail(failure)
    elif not getattr(_thread, "reported", False):
        _thread.reported = True
        traceback.print_exception(failure)


def _post(event: Progress) -> None:
    if _runner.call:
        _runner.call.events.put(event)


def _note(text: Any) -> None:
    _post(Progress("", 0, 0, text_of(text)))


def _progress(label: Any, done: int, total: int, detail: Any) -> None:
    _post(Progress(text_of(label) if label else "", done, total, text_of(detail)))


def _out_of_memory(message: Any) -> None:
    """The thread never comes back, so the next call gets a new one."""
    call, _runner.waiting = _runner.call, None
    if call:
        call.fail(MemoryError(f"{text_of(message)}; restart Python to free what Kino holds"))
        call.end()


_host = ffi.new("kino_host_program *")
_callbacks = {
    name: ffi.callback(ffi.typeof(getattr(_host, name)), function)
    for name, function in {"note": _note, "progress": _progress, "out_of_memory": _out_of_memory}.items()
}
for _name, _callback in _callbacks.items():
    setattr(_host, _name, _callback)
lib.kino_become_guest(_host)


def give_up_process() -> None:
    """For the command: Kino then prints for itself, and signals end the process as they would a C program."""
    _host.note = _host.progress = _host.out_of_memory = ffi.NULL
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
