"""Brings Python's values into the forms of admm.h. The library checks what they hold."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

from . import _header

Floats: TypeAlias = NDArray[np.float64]
MatrixLike: TypeAlias = ArrayLike | sp.sparray | sp.spmatrix


def whole(name: str, value: int, bits: int = 32) -> int:
    """ctypes would drop the high bits of a number that is too large."""
    if not isinstance(value, int | np.integer):
        raise TypeError(f"{name} is {value!r}, but needs an integer")
    if not abs(int(value)) < 1 << (bits - 1):
        raise ValueError(f"{name} is {value}, which does not fit {bits} bits")
    return value


def options(
    method: str | None = None,
    tolerance: float = 0,
    time_limit: float | None = None,
    max_iterations: int | None = None,
    threads: int | None = None,
) -> _header.Options:
    return _header.Options(
        method and method.encode(),
        tolerance,
        time_limit or 0,
        whole("max_iterations", max_iterations or 0, 64),
        whole("threads", threads or 0),
    )


def _numbers(name: str, values: Any, dtype: type = np.float64) -> NDArray[Any]:
    array = np.asarray(values)
    try:
        return array.astype(dtype, order="F", casting="same_kind", copy=False)
    except TypeError:
        raise TypeError(f"{name} holds {array.dtype}, but needs {np.dtype(dtype)}") from None


class Arguments:
    """Gives the addresses of arrays, and keeps the arrays for as long as it lives."""

    def __init__(self) -> None:
        self._kept: list[NDArray[Any]] = []

    def address(self, array: NDArray[Any]) -> int:
        self._kept.append(array)
        return array.ctypes.data

    def vector(self, name: str, values: ArrayLike | None, length: int, dtype: type = np.float64) -> int | None:
        """A single number stands for every entry."""
        if values is None:
            return None
        array = _numbers(name, values, dtype)
        if array.ndim == 0:
            if length == 0 and name.startswith("row_"):
                raise ValueError(f"{name} is given, but A has no rows")
            array = np.full(length, array)
        elif array.shape != (length,):
            raise ValueError(f"{name} has the shape {array.shape}, but needs ({length},)")
        return self.address(array)

    def labels(self, name: str, values: ArrayLike | None, length: int) -> int | None:
        if values is not None and np.size(values):
            whole(f"an entry of {name}", np.abs(_numbers(name, values, np.int64)).max())
        return self.vector(name, values, length, np.int32)

    def matrix(self, name: str, values: MatrixLike | None) -> _header.Matrix:
        if values is None:
            return _header.Matrix()
        given: Any = values if sp.issparse(values) else _numbers(name, values)
        if given.ndim != 2:
            raise ValueError(f"{name} has the shape {given.shape}, but needs two dimensions")
        rows, cols = (whole(f"a dimension of {name}", size) for size in given.shape)
        if not sp.issparse(given):
            return _header.Matrix(rows, cols, value=self.address(given))
        columns = given.tocsc()
        if not columns.has_canonical_format:
            columns = columns.copy()
            columns.sum_duplicates()
        entries = whole(f"the number of entries of {name}", columns.nnz)
        return _header.Matrix(
            rows,
            cols,
            self.vector(f"{name}.indptr", columns.indptr, cols + 1, np.int32),
            self.vector(f"{name}.indices", columns.indices[:entries], entries, np.int32),
            self.vector(name, columns.data[:entries], entries),
        )
