"""A bundle names no local folder, and its files still find each other."""

import os
import random
from collections import deque
from pathlib import Path

import pytest

from navcore.io.bundles import Bundle, pieces_of, unpack
from navcore.io.inputs import (
    BUNDLE_ROOT,
    TrackedInputs,
    confined_to,
    input_path,
    locate,
    track_inputs,
)
from navcore.io.relocation import Relocation


def follow(entry, encoding="utf-8"):
    """Reads a file that names others, a line each. A folder stands for all that lies below it."""
    found, texts = input_path(entry), []
    for line in found.read_text(encoding).splitlines():
        named = locate(os.path.normpath(found.parent / line))
        files = sorted(named.rglob("*.txt")) if named.is_dir() else [named]
        texts += [input_path(file).read_text() for file in files]
    return texts


def sent(entry, root, encoding="utf-8"):
    """Checks that the bundle reads as the originals do, and returns its names and content."""
    with track_inputs() as files:
        expected = follow(entry, encoding)
    bundle = Bundle(files)
    deque(unpack(pieces_of(bundle), root))
    with confined_to(root, BUNDLE_ROOT):
        assert follow(bundle.relocation.name_of(entry), encoding) == expected
    return repr(list(pieces_of(bundle)))


def written(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding)
    return path


@pytest.mark.parametrize("seed", range(60))
def test_files_anywhere_find_each_other_by_any_kind_of_path(seed, tmp_path, monkeypatch):
    generator, home = random.Random(seed), tmp_path / "users/jane"
    monkeypatch.setenv("HOME", str(home))

    def anywhere(name):
        top = generator.choice([home, home, tmp_path / "disk"])
        return top.joinpath(*generator.choices(["a", "b c", "é"], k=generator.randint(0, 3)), name)

    entry, lines = anywhere("entry"), []
    for number in range(generator.randint(1, 4)):
        file = anywhere("x.txt")
        named = written(file, f"file {number}")
        if generator.random() < 0.3:
            named = written(file.parent / f"tiles{number}/deep/x.txt", f"tile {number}").parents[1]
        lines.append(generator.choice([str(named), os.path.relpath(named, entry.parent)]))
    data = sent(written(entry, "\n".join(lines)), tmp_path / "received")
    assert "jane" not in data
    assert tmp_path.name not in data


@pytest.mark.parametrize("name", ["x.txt", "site/x.txt"])
def test_a_path_that_cannot_be_replaced_is_found_by_its_ending(name, tmp_path):
    site = tmp_path / "site"
    files = [written(site / each, each) for each in (name, "x.txt")]
    entry = written(site / "entry", "\n".join(map(str, files)), "utf-16")
    sent(entry, tmp_path / "received", "utf-16")


def test_only_whole_paths_are_replaced(monkeypatch):
    monkeypatch.setenv("HOME", "/root")
    tracked = TrackedInputs()
    tracked.update({"a": Path("/net/a.xml"), "b": Path("/net/maps/b.xml")})
    rewritten = Relocation.of(tracked).rewritten
    kept = b'</net></root> "my/net/a" "/network/a" "old (1)/net/a" "${base}/net" a//net/b'
    assert rewritten(kept, Path("/net")) == kept
    text = rb'v="/net/a.xml,/net/maps" [/net] "\\net\\a.xml" <!-- /root/x.osm -->'
    assert rewritten(text, Path("/net")) == b'v="/a.xml,/maps" [/] "/a.xml" <!-- /home/x.osm -->'
