import gzip

import pytest

from navcore import InputError, LimitError, MissingExtraError
from navcore.imports import require_extra
from navcore.io.inputs import confined_to, input_path
from navcore.io.output.files import atomic_write
from navcore.io.xml_files import place, read_xml, stream_xml


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")

    def fail_halfway():
        with atomic_write(target) as scratch:
            scratch.write_text("half")
            raise KeyError

    with pytest.raises(KeyError):
        fail_halfway()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_bundle_reaches_nothing_outside_itself(tmp_path):
    bundle = tmp_path / "bundle"
    bundle.mkdir()
    for file in (tmp_path / "secret", bundle / "map"):
        file.touch()
    (bundle / "link").symlink_to(tmp_path / "secret")
    with confined_to(bundle, working_folder="home"):
        assert input_path("/map") == input_path("../map") == bundle / "map"
        for path in (bundle / "../secret", tmp_path / "secret", "../../secret"):
            with pytest.raises(InputError, match=r"outside the bundle|no such file"):
                input_path(path)
    with confined_to(bundle):
        for path in (bundle / "../secret", tmp_path / "secret", bundle / "link"):
            with pytest.raises(InputError, match="outside the bundle"):
                input_path(path)


def test_xml_streams_whole_children_from_gzip(tmp_path):
    edges = "".join(f'<edge id="{n}"><lane/><lane/></edge>\n' for n in range(9000))
    (tmp_path / "n.xml.gz").write_bytes(gzip.compress(f"<net>\n{edges}</net>".encode()))
    seen = [(e.get("id"), len(e), place(e)) for e in stream_xml(tmp_path / "n.xml.gz")][1:]
    assert [row[:2] for row in seen] == [(str(n), 2) for n in range(9000)]
    assert seen[-1][2].endswith("n.xml.gz, line 9001, <edge>")


@pytest.mark.parametrize("read", [read_xml, lambda path: list(stream_xml(path))])
@pytest.mark.parametrize(
    ("data", "error", "message"),
    [
        (b"<a>\n<b>", InputError, "line 2: not well-formed"),
        (b"", InputError, "not well-formed"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', InputError, "entities"),
        (gzip.compress(b"<a>" + b"<b/>" * 999)[:-12], InputError, "cut short"),
        (gzip.compress(b"<a>" + (b"<b/>" + b" " * 999_999) * 40), LimitError, "compressed"),
    ],
    ids=["truncated", "empty", "entity", "truncated gzip", "bomb"],
)
def test_bad_xml_is_refused(tmp_path, read, data, error, message):
    (tmp_path / "bad.xml").write_bytes(data)
    with pytest.raises(error, match=message):
        read(tmp_path / "bad.xml")


def test_a_missing_extra_gives_the_install_command():
    with pytest.raises(MissingExtraError, match=r'pip install "\.\[osm\]"'):
        require_extra("not_a_module", "osm", "Reading it")
