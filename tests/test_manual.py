"""The manual's links lead somewhere, and its examples run as they stand."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from service import Server
from service.cli import app

ROOT = Path(__file__).parent.parent
TUTORIALS = sorted((ROOT / "docs/tutorials").glob("*.md"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXAMPLE = re.compile(
    r"(?:Save this as `(?P<file>\S+)`:\n\n)?^```(?P<kind>\w*)\n(?P<block>.*?)^```"
    r"|^    navsim (?P<command>[^\n]*)",
    re.MULTILINE | re.DOTALL,
)
WAITS_FOR_A_PERSON = ("serve", "view", "udp")
SERVICE = "127.0.0.1:50051"


def page_name(page):
    return str(page.relative_to(ROOT))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES + TUTORIALS, ids=page_name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(((?!https?:)[^)]+)\)", FENCED.sub("", page.read_text())):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), target


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Runs a page beside a copy of the examples, with a server of our own for the one it names."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    with Server() as server:
        yield lambda page: run_examples(page.read_text().replace(SERVICE, server.address))


@pytest.mark.parametrize("page", TUTORIALS, ids=page_name)
def test_a_tutorial_can_be_followed(page, follow, request):
    if page.stem == "sumo":
        request.getfixturevalue("sumo_home")
    assert follow(page) >= 5


@pytest.mark.validate
@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_examples_run(page, follow):
    follow(page)


@pytest.mark.parametrize("name", ["terrain", "recordings"])
def test_a_sample_of_the_examples_runs(name, follow):
    assert follow(ROOT / f"docs/{name}.md") >= 2


def run_examples(text):
    """Indented commands, Python blocks and files to save, in order; gives their number.

    Commands in `sh` blocks name the reader's own files, and are not run.
    """
    names, count = {}, 0
    for example in EXAMPLE.finditer(text.replace("\\\n", "")):
        if example["file"]:
            Path(example["file"]).write_text(example["block"])
        elif example["kind"] == "python":
            exec(example["block"], names)
        elif example["command"] and not example["command"].startswith(WAITS_FOR_A_PERSON):
            arguments = shlex.split(example["command"], comments=True)
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            print(result.output)
            assert result.exit_code == 0, example["command"]
        else:
            continue
        count += 1
    return count
