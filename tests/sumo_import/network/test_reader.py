import gzip
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore import InputError, LimitError, NavsimWarning
from navcore.errors import collect_warnings
from roadnet.classes import class_mask
from roadnet.formats import network_format
from roadnet.tables import JunctionKind, LinkState, Structure, Turn
from sumo_import.network import elements
from sumo_import.network.reader import read_network

TEE = (Path(__file__).parent / "data" / "tee.net.xml").read_text()
PROGRAM = '<tlLogic id="C" programID="late" type="actuated" offset="0:01:05">{}</tlLogic>'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("networks")

    def read(*changes, content=TEE, additional=None):
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert old in content
            content = content.replace(old, new, 1)
        (folder / "tee.net.xml").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        (folder / "more.add.xml").write_text(f"<additional>\n{additional or ''}</additional>")
        return read_network(folder / "tee.net.xml", [folder / "more.add.xml"])

    return read


def same_tables(one, other):
    def plain(graph):
        return repr([table.tolist() for table in graph.tables])

    return plain(one) == plain(other) and one.lane_ids == other.lane_ids


def test_a_left_turn_waits_inside_the_junction(read):
    graph = read()
    _, left = graph.lane_links(graph.lane_index["EC_0"])
    row = graph.links[left]
    assert (row["turn"], row["state"], row["request"], row["cont"]) == (
        Turn.LEFT,
        LinkState.OFF_BLINKING,
        1,
        True,
    )
    assert [graph.lane_ids[lane] for lane in graph.via_lanes(left)] == [":C_1_0", ":C_7_0"]
    (inner,) = graph.links[graph.lane_links(graph.lane_index[":C_1_0"])]
    assert inner["entry_link"] == left
    assert graph.junction_ids[inner["waiting_point"]] == ":C_7_0"
    assert graph.junction_ids[inner["junction"]] == "C"
    conflicts = graph.conflicts[row["first_conflict"] :][: row["conflict_count"]]
    requests = graph.links["request"][conflicts["link"]]
    assert requests.tolist() == [3, 4, 5, 6]
    assert requests[conflicts["yields"]].tolist() == [4, 5, 6]


def test_lanes(read):
    graph = read()
    stretched = graph.lanes[graph.lane_index["CE_0"]]
    assert (stretched["length_m"], stretched["shape_length_m"]) == pytest.approx((150, 92.8))
    assert graph.pose(graph.lane_index["CE_0"], 75.0)[:3] == pytest.approx((153.6, 98.4, 12.5))
    assert graph.lanes["allowed"][graph.lane_index["WC_0"]] == class_mask("bus")
    assert graph.edge_names[graph.edge_index["WC"]] == "West Street"
    assert graph.has_heights
    assert not graph.left_hand


def test_offset_and_projection(read):
    utm = 'projParameter="+proj=utm +zone=32 +ellps=WGS84 +datum=WGS84 +units=m +no_defs"'
    for changes in (
        ('projParameter="!"', utm),
        ('"!"', '"UTM"', 'origBoundary="0.00', 'origBoundary="9.1'),
    ):
        graph = read('netOffset="0.00,0.00"', 'netOffset="-499900.00,100.00"', *changes)
        assert np.array(graph.frame.to_lonlat(100, 100)) == pytest.approx([9, 0], abs=1e-9)


def test_rarer_features(read):
    graph = read(
        "<net ", '<net lefthand="true" ',
        '<edge id=":C_0"', '<type id="slow"><restriction vClass="truck" speed="5"/></type>'
        '<edge id=":C_0"',
        'to="S" priority="-2">', 'to="S" type="slow"><param key="tunnel" value="yes"/>',
        'name="West Street" priority="-1">', '><stopOffset value="4"/>',
        'id="WC_1"', 'id="WC_1" changeRight="bus" width="2.5"',
        'dir="l" state="o"', 'dir="l" state="o" keepClear="0" contPos="3" visibility="9"',
        "0.00,101.60,5.00", "0.00,101.60",
        "</net>", '<roundabout nodes="C" edges="CE"/></net>',
    )  # fmt: skip
    south, west = graph.edge_index["CS"], graph.lanes[graph.lane_index["WC_1"]]
    assert graph.left_hand
    assert graph.edges["structure"].nonzero()[0].tolist() == [south]
    assert graph.edges["structure"][south] == Structure.TUNNEL
    assert graph.lane_speeds_mps(class_mask("truck"))[graph.lane_index["CS_0"]] == 5
    assert graph.lane_speeds_mps(class_mask("bus"))[graph.lane_index["CS_0"]] == 8
    assert west[["stop_offset_m", "change_right", "width_m"]].item() == (4, class_mask("bus"), 2.5)
    (link,) = graph.links[~graph.links["keep_clear"]]
    assert (link["cont_pos_m"], link["visibility_m"]) == (3, 9)
    assert graph.lane_shape(graph.lane_index["CW_0"])[:, 2].tolist() == [10, 0]
    assert graph.edges["roundabout"].nonzero()[0].tolist() == [graph.edge_index["CE"]]


FORMS = {
    "gzipped under a plain name": gzip.compress(TEE.encode()),
    "Windows": ("\n " + TEE.replace("\n", "\r\n")).encode(),
    "byte order mark": TEE.encode("utf-8-sig"),
    "UTF-16": TEE.replace("UTF-8", "UTF-16").encode("utf-16"),
    "one line": TEE.replace("\n", ""),
    "wrapped shapes": re.sub(r"(,10\.00) ", "\\1\n    ", TEE),
    "SUMO 0.13": re.sub(r'fromLane="(\d)" toLane="(\d)"', r'lane="\1:\2"', TEE).replace(
        '"dead_end"', '"DEAD_END"'
    ),
    "wrong lane indices": TEE.replace('index="1" speed', 'index="0" speed'),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph(read, form):
    assert same_tables(read(content=FORMS[form]), read())


@pytest.mark.parametrize("chunk_bytes", [50, 333])
def test_batches_may_end_anywhere(read, monkeypatch, chunk_bytes):
    whole = read()
    monkeypatch.setattr("navcore.io.xml_files._CHUNK_BYTES", chunk_bytes)
    monkeypatch.setattr(elements, "_BATCH_BYTES", 1)
    graph = read()
    assert same_tables(graph, whole)
    assert graph.signals == whole.signals


def test_an_additional_program_takes_over(read):
    phases = (
        '<param key="max-gap" value="2"/><phase duration="9" minDur="5" '
        'state="GGGGGGG" next="1 0"/>'
        '<phase duration="0:00:03" state="yyyyyyy"/>'
    )
    (signal,) = read(additional=PROGRAM.format(phases)).signals
    assert [program.id for program in signal.programs] == ["0", "late"]
    program = signal.program
    assert (program.kind, program.offset_s, program.params) == ("actuated", 65, {"max-gap": "2"})
    green, yellow = program.phases
    assert (green.min_duration_s, green.next, yellow.max_duration_s) == (5, (1, 0), 3)
    assert green.max_duration_s > 1e6


def test_an_additional_file_may_shift_or_switch_off_a_program(read):
    (shifted,) = read(additional='<tlLogic id="C" programID="0" offset="7"/>').signals
    assert (shifted.program.offset_s, shifted.program.cycle_s) == (7, 90)
    assert read(additional='<tlLogic id="C" programID="off"/>').signals[0].program is None


@pytest.mark.parametrize(
    ("additional", "message"),
    [
        ('<tlLogic id="X"/>', r"more.add.xml, line 2.*has no signal 'X'"),
        (PROGRAM.format('<phase duration="9" state="GG"/>'), "controls 7 links"),
        (PROGRAM.format('<phase duration="soon" state="GGGGGGG"/>'), "line 2.*'soon'"),
        (PROGRAM.format('<phase duration="9" state="GGGGGGG" next="4"/>'), "does not exist"),
        (PROGRAM.format(""), "has no phases"),
    ],
)
def test_bad_programs(read, additional, message):
    with pytest.raises(InputError, match=message):
        read(additional=additional)


def test_a_railway_signal_needs_no_program(read):
    graph = read(
        "traffic_light", "rail_crossing", content=re.sub(r"(?s)<tlLogic.*</tlLogic>", "", TEE)
    )
    assert graph.junctions["kind"][0] == JunctionKind.RAIL_CROSSING
    assert graph.signals[0].program is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('to="S"', 'to="X"', "edge 'CS' names junction 'X'"),
        ('<connection from="SC"', '<connection from="X"', "names edge 'X'"),
        ('fromLane="1"', 'fromLane="2"', "names lane 2 of edge 'WC', which has 2"),
        ('via=":C_3_0"', 'via=":X"', "names lane ':X'"),
        ('incLanes="CS_0"', 'incLanes="X_0"', "<junction> 'S' names lane 'X_0'"),
        ('tl="C" linkIndex="3"', 'tl="X" linkIndex="3"', "names signal 'X'"),
        ('speed="8.00"', 'speed="fast"', "<lane> 'CS_0' expected a number, not 'fast'"),
        ('speed="8.00"', 'speed="-8"', "lane 'CS_0' has a speed of -8"),
        ('speed="8.00"', "", "lacks the attribute 'speed'"),
        ("98.40,0.00,10.00", "98.40", "<lane> 'CS_0' its shape is not a list"),
        ("98.40,0.00,10.00", "98.40,nan", "lane 'CS_0' has an impossible coordinate"),
        ('<edge id="CW"', '<edge id="CS"', "has no id of its own"),
        ('type="dead_end"', 'type="wormhole"', "type 'wormhole'"),
        ('state="yyrrGgy"', 'state="yyrrGgx"', "'x' is not the letter of a light"),
        ('foes="1111000"', 'foes="111"', "different lengths"),
        ('<edge id="CW"', "<edge id=CW", "not well-formed"),
    ],
)
def test_errors_name_the_line(read, old, new, message):
    line = TEE[: TEE.index(old)].count("\n") + 1
    with pytest.raises(InputError, match=f"tee.net.xml, line {line}: .*{message}"):
        read(old, new)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEE[:3000], "cut short"),
        (gzip.compress(TEE.encode())[:400], "cut short"),
        ("", "not well-formed"),
        ("<routes/>", "begins with <routes>, not <net>"),
        ("<net/>", "holds no roads"),
        (TEE.replace("<net ", '<!DOCTYPE net [<!ENTITY a "b">]><net '), "entities"),
        (
            TEE.replace("<net ", f'<!--{" " * 70_000}--><!DOCTYPE net [<!ENTITY a "b">]><net '),
            "entities",
        ),
        (TEE.replace("UTF-8", "klingon"), "cannot be decoded"),
        (TEE.replace("</net>", "<succ/></net>"), "older than SUMO 0.13"),
        (TEE.replace('":C_7" to="CS"', '":C_7" via=":C_1_0" to="CS"'), "round in a circle"),
    ],
    ids=range(10),
)
def test_bad_files(read, content, message):
    with pytest.raises(InputError, match=f"tee.net.xml.*{message}"):
        read(content=content)


def test_limits(read, monkeypatch):
    with pytest.raises(LimitError, match="per compressed byte"):
        read(content=gzip.compress(b"<net>" + b" " * 40_000_000))
    monkeypatch.setenv("NAVSIM_MAX_LANES", "5")
    with pytest.raises(LimitError, match="15 lanes"):
        read()


def test_what_is_not_understood_is_listed_once(read):
    with pytest.warns(NavsimWarning) as caught:
        read("</net>", "<taz/><taz/></net>", 'allow="bus"', 'allow="bus hovercraft"')
    (warning,) = caught
    assert re.search(r"'hovercraft', <taz> \(2\)", str(warning.message))


VALUES = [match.span(1) for match in re.finditer(r'="([^"]*)"', TEE)]


@given(
    st.lists(
        st.tuples(st.sampled_from(VALUES), st.sampled_from(["", "-1", "1e99", "x", "C", "9" * 30])),
        min_size=8,
        max_size=8,
    )
)
def test_a_changed_value_is_read_or_refused(read, changes):
    for (start, end), value in changes:
        try:
            with collect_warnings():
                graph = read(content=TEE[:start] + value + TEE[end:])
        except InputError as error:
            assert "tee.net.xml" in str(error)  # noqa: PT017
        else:
            assert np.isfinite(graph.points["grade"]).all()


def test_formats_are_known_by_name():
    names = ["a.net.xml.gz", "A.OSM.PBF", "a.osm.xml", "a.osm.bz2", "a.xodr", "a.tif"]
    readers = [entry and entry.attr for entry in map(network_format, names)]
    assert readers == ["read_network", *["read_osm"] * 3, "read_opendrive", None]
