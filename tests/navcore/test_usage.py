import pytest
from hypothesis import given
from hypothesis import strategies as st

from navcore.errors import collect_warnings
from navcore.io.tables.reader import parse_table
from navcore.io.usage import Usage
from navcore.io.xml_files import mark_used, read_xml, stream_xml

DOCUMENT = """<map xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="x">
<road id="a" color="red" toll="1"><lane width="3" bank="2"/><link><next id="b"/></link></road>
<road id="b" toll="2"><lane><speed max="9"/></lane><name>B</name><extra><any x="1"/></extra></road>
<ferry id="f"><lane width="5"/></ferry><note by="me"/><flat/></map>"""


def reported(usage, harmless=""):
    with collect_warnings() as warnings:
        usage.warn_of_unused("f", harmless)
    return warnings


@pytest.mark.parametrize("streamed", [False, True])
def test_xml_names_what_no_look_up_reached(tmp_path, streamed):
    (path := tmp_path / "m.xml").write_text(DOCUMENT)
    usage = Usage()
    for element in stream_xml(path, usage) if streamed else read_xml(path, usage):
        if element.tag == "flat":
            mark_used(element)
        if element.tag == "road":
            element.get("id")
            element.find("lane").get("width")
            element.findtext("name")
            for link in element.iterfind("link/next"):
                link.get("id")
            for extra in element.findall("extra"):
                mark_used(extra, whole=True)
    assert reported(usage, "color map/<note> ferry/toll") == [
        "f: not used: toll (2) of <road>; bank of <lane>; <speed>, <ferry>"
    ]


def test_a_table_names_the_columns_that_hold_values_and_were_not_read():
    text = ",x,Payload kg,empty,Comment,colour,,lon\n0,1,2,n/a,hi,red,7,3\n"
    table = parse_table(text, "t.csv", ["x", "y"], {"y": ["lon"]})
    table.numbers("x"), table.texts("y")
    assert "payload_kg" in table
    with collect_warnings() as warnings:
        table.warn_of_unused("colo*r")
    assert warnings == ["t.csv: columns not used: Payload kg, number 7"]


@given(st.lists(st.dictionaries(st.sampled_from("abcdef"), st.just(1))), st.sets(st.just("a")))
def test_exactly_the_names_never_asked_for_are_named(records, asked):
    usage = Usage()
    for record in map(usage.track, records):
        for name in asked:
            record.get(name)
    listed = "".join(reported(usage)).removeprefix("f: not used: ")
    assert set(filter(str.isalpha, listed)) == set().union(*records) - asked


def test_the_warning_is_short_printable_and_starts_with_the_most_frequent():
    usage = Usage()
    usage.skipped["ferries"] += 1200
    usage.track({"\x1b[2J\n" + "x" * 900: 1} | {f"key{n}": 1 for n in range(5000)})
    usage.track({"key77": 1})
    (warning,) = reported(usage)
    assert warning.startswith("f: not used: ferries (1,200), key77 (2), \\x1b[2J\\nxxx")
    assert warning.isprintable()
    assert warning.endswith(" more")
    assert len(warning) < 450
