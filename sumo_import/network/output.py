"""What the writers of SUMO's files share."""

import gzip
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from lxml import etree

from navcore.arrays import Floats
from navcore.io.output.files import PathLike, atomic_write
from navcore.io.xml_files import Element

_NOT_IN_IDS = re.compile(r"""^:|[\s|\\'";,<>&*!?\x00-\x1f\ud800-\udfff\ufffe\uffff]""")


@contextmanager
def xml_output(
    path: PathLike, root: str, attributes: Mapping[str, Any]
) -> Iterator[Callable[[Element], None]]:
    """Yields a function that writes the root's next child. A name that ends in .gz is zipped."""
    with atomic_write(path) as scratch, ExitStack() as stack:
        stream: Any = stack.enter_context(scratch.open("wb"))
        if Path(path).suffix.lower() == ".gz":
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        document = stack.enter_context(etree.xmlfile(stream, encoding="UTF-8"))
        document.write_declaration()
        stack.enter_context(document.element(root, dict(attributes)))

        def write(element: Element) -> None:
            etree.indent(element, "    ", level=1)
            document.write("\n    ", element, with_tail=False)

        yield write
        document.write("\n")


def element(tag: str, attributes: Mapping[str, object], *children: Element) -> Element:
    """Attributes that are None or empty are left out, except lists of lanes."""
    made = etree.Element(tag)
    for key, value in attributes.items():
        if value is not None and (value != "" or key.endswith("Lanes")):
            text = f"{value:.3f}" if isinstance(value, float) else str(value)
            made.set(key, text if text.isprintable() else "".join(filter(str.isprintable, text)))
    made.extend(children)
    return made


def shape_text(xyz_m: Floats) -> str:
    return " ".join(f"{x:.3f},{y:.3f},{z:.3f}" for x, y, z in xyz_m.tolist())


def sumo_ids(names: Sequence[str]) -> list[str]:
    """The names, changed only as far as SUMO's rules for ids and their uniqueness need."""
    ids: dict[str, None] = {}
    for index, name in enumerate(names):
        id = _NOT_IN_IDS.sub("_", name)
        while not id or id in ids:
            id += f".{index}"
        ids[id] = None
    return list(ids)
