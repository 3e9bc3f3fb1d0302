"""Two ways to save time that change no result: one for long arrays, and one for short."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

# A formula's temporary arrays then fit in the processor's cache, however long the data are.
BLOCK = 8192

_LONGEST_REMEMBERED = 2048
_RESULTS_REMEMBERED = 32


def in_blocks(formula: Callable[..., Any], *arrays: Any) -> Any:
    """Apply an elementwise formula to `BLOCK` values at a time."""
    whole = np.broadcast(*arrays)
    if whole.size <= BLOCK:
        return formula(*arrays)
    flat = [np.broadcast_to(a, whole.shape).reshape(-1) if a.ndim else a for a in arrays]
    result = np.empty(whole.size)
    for start in range(0, whole.size, BLOCK):
        block = slice(start, start + BLOCK)
        result[block] = formula(*(a[block] if a.ndim else a for a in flat))
    return result.reshape(whole.shape)


def remembered(function: Callable[..., Any]) -> Callable[..., Any]:
    """Keep the results for short float arrays, since a fit passes the same data on every call.

    The key is the arrays' contents, so editing them in place cannot leave a stale result.
    Callers share what comes back, and must not change it.
    """
    results: dict[tuple[Any, ...], Any] = {}

    @functools.wraps(function)
    def recall(*arrays: Any) -> Any:
        key: tuple[Any, ...] = ()
        for array in arrays:
            if array.size > _LONGEST_REMEMBERED:
                return function(*arrays)
            key += (array.shape, array.tobytes())
        try:
            return results[key]
        except KeyError:
            if len(results) >= _RESULTS_REMEMBERED:
                results.clear()
        result = function(*arrays)
        if np.broadcast(*arrays).size <= _LONGEST_REMEMBERED:  # A grid of short arrays may be long.
            results[key] = result
        return result

    return recall
