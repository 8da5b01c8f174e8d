"""Readers that read once within `reusing`."""

from navcore.errors import collect_warnings, warn
from navcore.io.inputs import input_path, track_inputs
from navcore.reuse import MOST_KEPT, reusable, reusing


@reusable
def read(paths, scale=1):
    warn("assumed metres")
    return [input_path(path).read_text() * scale for path in paths]


def test_a_reuse_gives_the_same_object_inputs_and_warnings(tmp_path):
    path = tmp_path / "map.txt"
    path.write_text("x")
    with reusing(), collect_warnings():
        first = read([path])
        with track_inputs() as files, collect_warnings() as warnings:
            assert read((str(path),)) is first
        assert read([path], scale=2) == ["xx"]
    assert list(files.values()) == [path]
    assert warnings == ["assumed metres"]


def test_nothing_is_kept_outside_the_block_or_past_the_bound():
    with collect_warnings():
        assert read([]) is not read([])
        with reusing():
            first = read([])
            for scale in range(MOST_KEPT):
                read([], scale)
            assert read([]) is not first
