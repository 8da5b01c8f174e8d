"""Array types, and records: structs with named fields that kernels and NumPy both read."""

from typing import Annotated, Any, ClassVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Float32s = NDArray[np.float32]
Ints = NDArray[np.int64]
Int32s = NDArray[np.int32]
Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]
Records = NDArray[Any]
"""An array of some `Record`."""
_SCALAR_OF: dict[Any, type] = {
    Floats: np.float64,
    Float32s: np.float32,
    Ints: np.int64,
    Int32s: np.int32,
    Bytes: np.uint8,
    Bools: np.bool_,
}

# Stored narrowly, but plain numbers to a type checker.
Float32 = Annotated[float, np.float32]
Int32 = Annotated[int, np.int32]
Int8 = Annotated[int, np.int8]

CACHE_LINE_BYTES = 64
_HUGE_PAGE_BYTES = 2 << 20


class Record:
    """Declares a structured dtype, in a form that also annotates a kernel's arguments.

        class Wheel(Record):
            load_n: float
            force_n: Annotated[Floats, 3]  # a fixed-size array

    `wheels = Wheel.zeros(n)` is a plain NumPy array. Python reads `wheels["load_n"]`, and a
    kernel reads and writes `wheels[i].load_n`. A field may be another record, or a fixed-size
    array of them: `Annotated[Records, Wheel, 4]`. With `whole_lines=True` among the bases, a row
    is padded so that in `aligned_zeros` it shares no cache line with another.
    """

    dtype: ClassVar[np.dtype[Any]]

    def __init_subclass__(cls, whole_lines: bool = False) -> None:
        hints = get_type_hints(cls, include_extras=True)
        fields = [(name, _dtype(hint)) for name, hint in hints.items() if name != "dtype"]
        cls.dtype = np.dtype(fields, align=True)
        if whole_lines:
            names, formats = zip(*fields, strict=True)
            size = _rounded_up(cls.dtype.itemsize, CACHE_LINE_BYTES)
            cls.dtype = np.dtype({"names": names, "formats": formats, "itemsize": size}, align=True)

    @classmethod
    def zeros(cls, shape: int | tuple[int, ...]) -> Records:
        return np.zeros(shape, cls.dtype)

    @classmethod
    def one(cls, **fields: object) -> Any:
        """A single record to hand to a kernel; fields left out are zero."""
        record = cls.zeros(1)[0]
        for name, value in fields.items():
            record[name] = value
        return record


def aligned_zeros(rows: int, dtype: np.dtype[Any]) -> Records:
    """A table to be read in no order: it begins on a cache line, and if large on a huge page.

    NumPy asks Linux for such pages from 4 MB on, and they spare the processor's address cache.
    """
    size = rows * dtype.itemsize
    unit = _HUGE_PAGE_BYTES if size > _HUGE_PAGE_BYTES // 2 else CACHE_LINE_BYTES
    space = np.zeros(_rounded_up(size, unit) + unit, np.uint8)
    return np.ndarray(rows, dtype, space, -space.ctypes.data % unit)


def _rounded_up(size: int, unit: int) -> int:
    return size + -size % unit


def _dtype(hint: Any) -> np.dtype[Any]:
    if get_origin(hint) is not Annotated:
        is_record = isinstance(hint, type) and issubclass(hint, Record)
        return hint.dtype if is_record else np.dtype(hint)
    base, *details = get_args(hint)
    shape = tuple(detail for detail in details if isinstance(detail, int))
    element = _dtype(_SCALAR_OF[base] if isinstance(details[0], int) else details[0])
    return np.dtype((element, shape)) if shape else element
