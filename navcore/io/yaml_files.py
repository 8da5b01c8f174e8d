"""Reads YAML into a validated model, with errors that name the line and the key."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import yaml

from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navcore.io.text import read_text
from navcore.knobs import Settings
from navcore.limits import Limit

MAX_BYTES = Limit("yaml_bytes", 16 << 20, "bytes in a YAML file")
MAX_DEPTH = Limit("yaml_depth", 40, "levels of nesting in YAML")
MAX_VALUES = Limit("yaml_values", 2_000_000, "values in YAML, with aliases expanded")

S = TypeVar("S", bound=Settings)
_TAG = "tag:yaml.org,2002:"
# Text copied from a web page has no-break spaces where YAML needs plain ones.
_PASTED_SPACES = re.compile(r"(?:^|[-:,])[ \u00a0]+", re.MULTILINE)
_BaseLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_BaseLoader):
    """YAML 1.2 scalars: in 1.1, `010` is 8, `1:30` is 90, `no` is false and `1e3` is text."""


_Loader.yaml_implicit_resolvers = {}
for _kind, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?[0-9]{1,30}",
    "float": r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(_TAG + _kind, re.compile(rf"^(?:{_pattern})$"), None)
_Loader.add_constructor(_TAG + "int", lambda loader, node: int(node.value))


def read_yaml(path: PathLike, model: type[S]) -> S:
    return parse_yaml(read_text(path, MAX_BYTES, "YAML file"), str(path), model)


def parse_yaml(
    text: str, name: str, model: type[S], resolved: Mapping[str, Any] | None = None
) -> S:
    """`resolved` replaces the values of some top-level keys, such as a file's name by its data."""
    data, root = _load(text, name)
    if not isinstance(data, dict):
        raise InputError(f"{name}: holds no 'key: value' lines; check that it is the right file")
    return model.checked(
        {**data, **(resolved or {})}, lambda keys: f"{name}, line {_line(root, keys)}"
    )


def parse_value(text: str, name: str) -> Any:
    """Plain data from a piece of YAML, such as the value in `--set key=value`."""
    return _load(text, name)[0]


def _load(text: str, name: str) -> tuple[Any, Any]:
    MAX_BYTES.check(len(text), name)
    text = _PASTED_SPACES.sub(lambda found: found[0].replace("\u00a0", " "), text)
    loader = _Loader(text)
    try:
        _check_size(text, name)
        root = loader.get_single_node()
        if root is None:
            return None, None
        _check_keys(root, name, set())
        return loader.construct_document(root), root
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"{error.problem}; {_remedy(text)}"
        raise InputError(f"{name}, line {line}: not valid YAML: {problem}") from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # wrong !!tags
        raise InputError(f"{name}: not valid YAML: {error}") from None
    finally:
        loader.dispose()


def _remedy(text: str) -> str:
    if re.search(r"^ *\t", text, re.MULTILINE):
        return "indent with spaces, not tabs"
    if re.search(r"^```", text, re.MULTILINE):
        return "remove the lines that start with ```"
    if re.search(r'"[^"\n]*\\', text):
        return "check the quotes, and write paths with forward slashes"
    return "check the indentation, colons, quotes and brackets there"


def _check_size(text: str, name: str) -> None:
    """Count depth and values on the event stream, before anything recursive is built."""
    sizes: dict[str | None, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    count, most = 0, MAX_VALUES.value
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, count))
            MAX_DEPTH.check(len(open_nodes), name)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = count - start
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in open_nodes):
                raise InputError(f"{name}: the alias *{event.anchor} contains itself; remove it")
            count += sizes.get(event.anchor, 0)
        count += 1
        if count > most:
            MAX_VALUES.check(count, name)


def _check_keys(node: yaml.Node, name: str, visited: set[int]) -> None:
    if id(node) in visited or isinstance(node, yaml.ScalarNode):
        return
    visited.add(id(node))
    children = node.value
    if isinstance(node, yaml.MappingNode):
        children = [value for _, value in node.value]
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                line = key.start_mark.line + 1
                raise InputError(f"{name}, line {line}: '{key.value}' is given twice; keep one")
            seen.add(str(key.value))
    for child in children:
        _check_keys(child, name, visited)


def _line(node: yaml.Node, keys: Sequence[str | int]) -> int:
    """The line of the deepest of `keys` that the document has."""
    line = node.start_mark.line
    for key in keys:
        if isinstance(node, yaml.MappingNode):
            for key_node, value in node.value:
                if str(key_node.value).lower() == str(key).lower():
                    node, line = value, key_node.start_mark.line
                    break
        elif isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
            node = node.value[key]
            line = node.start_mark.line
    return line + 1
