"""The manual's links lead somewhere, and its examples run as they stand."""

import re
import shutil
from pathlib import Path

import pytest

from tests.manual import blocks
from tests.manual.blocks import FENCED

ROOT = Path(__file__).parents[2]
TUTORIALS = sorted((ROOT / "docs/tutorials").glob("*.md"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITHOUT_A_COMMAND = ("architecture", "limits", "performance", "reference", "validation")
GUIDES = [page for page in PAGES if page.stem not in WITHOUT_A_COMMAND]
SLOW = {
    *("controllers", "cosim", "dispatch", "episodes", "fmi", "manoeuvres", "matching"),
    *("openscenario", "pictures", "road-fleets", "routing", "service", "stops", "studies"),
    "traffic",
}
"""These pages run studies, searches or whole simulations, which together take over a minute."""
OPTIONS_OF_OTHER_PROGRAMS = {"--build-arg", "--help", "--keep-after-arrival", "--memory-limit"}


def page_name(page):
    return str(page.relative_to(ROOT))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *TUTORIALS, ROOT / "CHANGELOG.md"], ids=page_name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(((?!https?:)[^)]+)\)", FENCED.sub("", page.read_text())):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), target


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES[1:] + TUTORIALS if f"]({page_name(page)})" not in readme] == []


@pytest.mark.parametrize("page", GUIDES, ids=page_name)
def test_a_page_begins_with_a_command_and_its_output(page):
    text = page.read_text()
    opening = "".join(text.split("\n## ")[: 2 if page.stem == "README" else 1])
    assert re.search(r"^    navsim .*^```(output|json)\n[^`]", opening, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", GUIDES + TUTORIALS, ids=page_name)
def test_commands_parse(page):
    assert all(map(blocks.parse, blocks.commands(page.read_text())))


def test_a_command_that_is_out_of_date_is_noticed():
    (command,) = blocks.commands("```sh\nnavsim route a.tif \\\n    --no-such-option\n```")
    with pytest.raises(Exception, match="--no-such-option"):
        blocks.parse(command)


def test_the_options_in_the_text_exist():
    commands = blocks.subcommands().values()
    known = {o for c in commands for p in c.params for o in p.opts + p.secondary_opts}
    text = "".join(page.read_text() for page in [*GUIDES, ROOT / "CHANGELOG.md"])
    named = set(re.findall(r"`(?:\w+ )?(--[a-z-]+)(?![\w.-])", text))
    assert len(named) > 80
    assert named - known <= OPTIONS_OF_OTHER_PROGRAMS


def test_yaml_blocks_are_read():
    found = [(p, t) for p in GUIDES for kind, t in FENCED.findall(p.read_text()) if kind == "yaml"]
    assert len(found) > 15
    for page, text in found:
        assert blocks.read_yaml_block(text, page_name(page)).model_fields_set


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Runs a page beside a copy of the examples."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return lambda page: blocks.follow(page.read_text())


def slow_ones_marked(pages, slow):
    return [pytest.param(p, marks=[pytest.mark.validate] * (p.stem in slow)) for p in pages]


@pytest.mark.parametrize("page", slow_ones_marked(TUTORIALS, {"haul-trucks"}), ids=page_name)
def test_a_tutorial_can_be_followed(page, follow, request):
    if page.stem == "sumo":
        request.getfixturevalue("sumo_home")
    assert follow(page) >= 5


@pytest.mark.parametrize("page", slow_ones_marked(GUIDES, SLOW), ids=page_name)
def test_examples_run(page, follow):
    # That page's one example is a request to a server, which the HTTP tests make.
    assert follow(page) > 0 or page.stem == "http"


@pytest.mark.parametrize("shown", ["ok 12.0 km", "failed 9.0 km", "time 3\nok 9.0 km"])
def test_output_that_is_out_of_date_is_noticed(shown):
    blocks.check_output("ok  9.1 km\n...\ntime 3", "head\nok 9.0 km\nmore\ntime 3")
    with pytest.raises(AssertionError):
        blocks.check_output(shown, "head\nok 9.0 km\nmore\ntime 3")
