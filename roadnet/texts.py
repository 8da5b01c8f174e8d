"""Columns of text that need no Python object for each row. Each reads like a list of strings."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from navcore.arrays import Int32s


class Texts(Sequence[str]):
    @overload
    def __getitem__(self, row: int) -> str: ...
    @overload
    def __getitem__(self, row: slice) -> list[str]: ...
    def __getitem__(self, row: int | slice) -> str | list[str]:
        if isinstance(row, slice):
            return [self._text(each) for each in range(len(self))[row]]
        return self._text(range(len(self))[row])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, list | Texts) and list(self) == list(other)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<{len(self):,} texts: {', '.join(map(repr, self[:5]))}>"

    @abstractmethod
    def _text(self, row: int) -> str: ...


class PackedTexts(Texts):
    """Strings laid end to end in UTF-8."""

    def __init__(self, texts: Iterable[str]) -> None:
        encoded = [text.encode() for text in texts]
        self._bytes = np.frombuffer(b"".join(encoded), np.uint8)
        self._starts = np.cumsum([0, *map(len, encoded)])

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[str]:
        whole = self._bytes.tobytes()
        return (whole[start:end].decode() for start, end in pairwise(self._starts.tolist()))

    def _text(self, row: int) -> str:
        return self._bytes[self._starts[row] : self._starts[row + 1]].tobytes().decode()


class Labels(Texts):
    """Few distinct `values`, of which each row's is named by its index in `codes`."""

    def __init__(self, codes: NDArray[Any], values: Iterable[str]) -> None:
        self.codes: Int32s = codes.astype(np.int32)
        self.values = PackedTexts(values)

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Labels":
        index = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        return cls(np.fromiter(map(index.__getitem__, texts), np.int32, len(texts)), index)

    def mapped(self, function: Callable[[str], Any]) -> NDArray[Any]:
        """Each row's result of a function, which is called once for each distinct value."""
        return np.array([function(value) for value in self.values])[self.codes]

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[str]:
        return map(list(self.values).__getitem__, self.codes.tolist())

    def _text(self, row: int) -> str:
        return self.values[self.codes[row]]


class FormattedTexts(Texts):
    """Strings that `format` makes from a row of whole numbers, when they are asked for."""

    def __init__(self, format: Callable[..., str], *columns: NDArray[Any]) -> None:
        self._format, self._columns = format, tuple(map(np.ascontiguousarray, columns))

    def __len__(self) -> int:
        return len(self._columns[0])

    def __iter__(self) -> Iterator[str]:
        return map(self._format, *(column.tolist() for column in self._columns))

    def _text(self, row: int) -> str:
        return self._format(*[column.item(row) for column in self._columns])
