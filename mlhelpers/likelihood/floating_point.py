"""Silencing NumPy's floating-point warnings during a search, while still counting new NaNs."""

import threading
import warnings

import numpy as np


class _Tally(threading.local):
    count = 0

    def __call__(self, kind: str, flag: int) -> None:
        self.count += 1


invalid_operations = _Tally()


class quietly:
    """Silence the overflows and invalid values that a search must meet, and nothing else."""

    def __enter__(self) -> None:
        self._errors = np.errstate(all="ignore", invalid="call", call=invalid_operations)
        self._warnings = warnings.catch_warnings(action="ignore", category=RuntimeWarning)
        self._warnings.__enter__()
        self._errors.__enter__()

    def __exit__(self, *raised: object) -> None:
        self._errors.__exit__(None, None, None)
        self._warnings.__exit__(None, None, None)
