"""The process's handles of the library, and where they record."""

import contextlib
import os
import threading
from collections.abc import Iterator

from tilefit._core import Handle

_lock = threading.Lock()
_handles: dict[int, Handle] = {}  # By CUDA device; -1 is for host memory.
_retired: list[Handle] = []  # Graphs may still run their kernels.
_records: list[bytes] = []  # The last one is written.


def handle_for(device: int) -> Handle:
    with _lock:
        if device not in _handles:
            handle = Handle.on_host_memory("") if device < 0 else Handle.on_cuda_device(device)
            if _records:
                handle.set_record(_records[-1])
            _handles[device] = handle
        return _handles[device]


def retire_handles() -> None:
    """New ones read the databases again."""
    with _lock:
        for device, handle in _handles.items():
            handle.set_record(b"")
            if device >= 0:
                _retired.append(handle)
        _handles.clear()


def _switch_record() -> None:
    for handle in _handles.values():
        handle.set_record(_records[-1] if _records else None)


@contextlib.contextmanager
def record(path: str | os.PathLike[str]) -> Iterator[None]:
    """Adds the calls of all threads within the block to a workload file, for `tune`. Its rows count the calls."""
    absolute = os.fsencode(os.path.abspath(path))
    with open(absolute, "ab"):
        pass  # A path that cannot be written is an error now, and not at the first call.
    try:
        with _lock:
            _records.append(absolute)
            _switch_record()
        yield
    finally:
        with _lock:
            _records.reverse()
            _records.remove(absolute)
            _records.reverse()
            _switch_record()
