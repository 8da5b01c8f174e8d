"""An element of a scenario file together with the parameters in force there.

Every element that is read is noted, so that whatever was not understood can be refused.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import TypeVar

from navcore.errors import InputError, suggest, warn
from navcore.io.files import PathLike
from navcore.io.xml_files import Element, place, read_xml
from openscenario.reading.parameters import Scope
from roadnet.opendrive.reading.attributes import strip_namespaces

T = TypeVar("T")

_LARGEST = 1e12
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_DESCRIPTIVE = frozenset({"ParameterDeclarations", "Properties", "License", "UserData"})


def read_document(path: PathLike) -> Element:
    root = strip_namespaces(read_xml(path))
    if root.tag != "OpenSCENARIO":
        raise InputError(f"{place(root)}: is not an OpenSCENARIO XML file; name an .xosc file")
    return root


class Node:
    def __init__(self, element: Element, scope: Scope, read: set[Element]) -> None:
        self.element, self.scope, self._read = element, scope, read
        self.tag = str(element.tag)
        read.add(element)

    @property
    def where(self) -> str:
        return place(self.element)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")

    def enter(self, element: Element, given: Mapping[str, str] | None = None) -> "Node":
        """The node of a child or of a catalog entry, with the parameters that it declares."""
        declares = len(element) and element.find("ParameterDeclarations") is not None
        scope = self.scope.nested(element, given or {}) if declares else self.scope
        return Node(element, scope, self._read)

    # Children.

    def all(self, *tags: str) -> list["Node"]:
        return [self.enter(child) for child in self.element if child.tag in tags]

    def find(self, *tags: str) -> "Node | None":
        return next((self.enter(child) for child in self.element if child.tag in tags), None)

    def at(self, path: str) -> "Node | None":
        """The descendant at a path of tags, if there is one."""
        node: Node | None = self
        for tag in path.split("/"):
            node = node and node.find(tag)
        return node

    def one(self, *tags: str) -> "Node":
        """The child with one of these tags. Any other in its place is refused by name."""
        if found := self.find(*tags):
            return found
        choices = ", ".join(f"<{tag}>" for tag in tags)
        for child in self.element if len(tags) > 1 else ():
            if child not in self._read and child.tag not in _DESCRIPTIVE:
                raise InputError(f"{place(child)}: is not supported here; use one of {choices}")
        raise self.error(f"needs {'one of ' * (len(tags) > 1)}{choices}; add it")

    def skip(self) -> None:
        """Accept all that lies inside as having no bearing on motion."""
        self._read.update(self.element.iter())

    def refuse_unread(self) -> None:
        for child in self._unread(self.element):
            raise InputError(
                f"{place(child)}: is not supported inside <{self._parent_tag(child)}>, and "
                "skipping it could change the motion; correct or remove it"
            )

    def _unread(self, element: Element) -> Iterator[Element]:
        for child in element:
            if child.tag in _DESCRIPTIVE:
                continue
            if child in self._read:
                yield from self._unread(child)
            elif len(child) or child.attrib:
                yield child

    @staticmethod
    def _parent_tag(element: Element) -> object:
        return next(element.iterancestors()).tag

    # Attributes. A default of None makes one required.

    def has(self, name: str) -> bool:
        return bool(self.element.get(name, "").strip())

    def text(self, name: str, default: str | None = None) -> str:
        written = self.element.get(name)
        if written is not None:
            return self.scope.resolve(written, self.element).strip()
        if default is None:
            raise self.error(f"the attribute '{name}' is missing; add it")
        return default

    def number(self, name: str, default: float | None = None) -> float:
        if default is not None and not self.has(name):
            return default
        text = self.text(name)
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not abs(value) < _LARGEST:
            raise self.error(
                f"{self._quoted(name)} is not a usable number; write a finite one, with a "
                "decimal point"
            )
        return value

    def magnitude(self, name: str, default: float | None = None) -> float:
        value = self.number(name, default)
        if value < 0:
            raise self.error(f"{self._quoted(name)} is negative; give 0 or more")
        return value

    def bound(self, name: str, default: float = math.inf) -> float:
        """The size of a limit, which may be left out or be INF."""
        try:
            if float(self.text(name, "")) >= _LARGEST:
                return math.inf
        except ValueError:
            pass
        return abs(self.number(name, default))

    def integer(self, name: str, default: int | None = None) -> int:
        value = float(self.number(name, default))
        if not value.is_integer():
            raise self.error(f"{self._quoted(name)} must be a whole number")
        return max(min(int(value), 2**30), -(2**30))

    def flag(self, name: str, default: bool | None = None) -> bool:
        return self.choice(name, _TRUTHS, default)

    def choice(self, name: str, options: Mapping[str, T], default: T | None = None) -> T:
        """What `options` holds for an attribute's keyword, in whatever letter case."""
        if default is not None and not self.has(name):
            return default
        text = self.text(name)
        for keyword, meaning in options.items():
            if keyword == text or keyword.lower() == text.lower():
                return meaning
        raise self.error(f"{self._quoted(name)} is unknown; {suggest(text, options)}")

    def keyword(self, name: str, options: Iterable[str], default: str | None = None) -> str:
        return self.choice(name, {option: option for option in options}, default)

    def moment_s(self, name: str) -> float:
        """A date and time, as seconds since 1970."""
        try:
            moment = datetime.fromisoformat(self.text(name))
        except ValueError:
            raise self.error(f"{self._quoted(name)} must be like 2024-05-31T14:30:00") from None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def warn_if_given(self, *names: str) -> None:
        """For attributes that refine the motion, and that are not applied."""
        for name in names:
            if self.has(name) and self.text(name) != "undefined":
                warn(f"{self.where}: {self._quoted(name)} is not applied")

    def _quoted(self, name: str) -> str:
        written, text = self.element.get(name, "")[:60], self.text(name)[:60]
        return f"{name}='{written}'" + (f", which is '{text}'," if text != written else "")
