"""What a map holds and the reader has not looked at is named, and nothing else is."""

import pytest
from lxml import etree

from navcore.errors import collect_warnings
from roadnet.opendrive.reading.reader import read_road_map
from tests.roadnet.opendrive import maps
from tests.roadnet.opendrive.maps import X, document, lane, road, section


@pytest.fixture
def unused(tmp_path):
    def read(text):
        (tmp_path / "map.xodr").write_text(text, encoding="utf-8")
        with collect_warnings() as warnings:
            read_road_map(tmp_path / "map.xodr")
        return [each.removeprefix(f"{tmp_path / 'map.xodr'}: not used: ") for each in warnings]

    return read


def with_lane(*children, **attributes):
    return document(road(1, 50, lanes=section(right=[lane(-1, *children, **attributes)])))


def test_an_unknown_attribute_and_an_unknown_element_share_one_warning(unused):
    text = maps.straight(50, X.toll(price=2), rul="LHT")
    assert unused(text) == ["rul of <road>; <toll>"]
    assert unused(text.replace("<OpenDRIVE", '<OpenDRIVE xmlns="urn:example"')) == unused(text)


def test_anything_added_to_any_kind_of_element_is_named(unused):
    text = maps.crossroads({"west": maps.light("1")})
    assert unused(text) == []
    for tag in {element.tag for element in etree.fromstring(text).iter()}:
        root = etree.fromstring(text)
        element = next(root.iter(tag))
        element.set("novel", "1")
        etree.SubElement(element, "addition")
        named = "<addition>" if tag == "header" else f"novel of <{tag}>; <addition>"
        assert unused(etree.tostring(root, encoding="unicode")) == [named]


@pytest.mark.parametrize(
    ("write", "named"),
    [
        (lambda v: with_lane(level=float(v) > 0), "level of <lane>"),
        (lambda v: document(road(1, 5), header=X.offset(x=1, z=v)), "z of <offset>"),
        (lambda v: maps.straight(50, X.signals(X.signal(id=1, value=v))), "value of <signal>"),
    ],
)
def test_what_is_not_applied_is_named_unless_it_is_zero(unused, write, named):
    assert unused(write("0.0000000000000000e+00")) == []
    assert unused(write("2.0e-01")) == [named]


def test_a_virtual_connection_is_named(unused):
    text = maps.crossroads(junction_extras=X.connection(type="virtual", id=9))
    assert unused(text) == ["virtual <connection>"]


def test_appearance_and_empty_lists_are_not_named(unused):
    extras = X.objects(X.object(type="tree", s=1)), X.signals(), X.lateralProfile(), X.surface()
    lanes = section(right=[lane(-1, X.roadMark(type="solid"), X.userData(X.anything()))])
    assert unused(document(road(1, 50, *extras, X.link(), lanes=lanes, name="High Street"))) == []
