"""The manual's links lead somewhere, and its examples run as they stand."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from service.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
WAITS_FOR_A_PERSON = re.compile(r"navsim (serve|view|udp)|--server")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(((?!https?:)[^)]+)\)", FENCED.sub("", page.read_text())):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), target


@pytest.mark.validate
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)


@pytest.mark.parametrize("name", ["terrain", "recordings"])
def test_a_sample_of_the_examples_runs(name, tmp_path, monkeypatch):
    assert run_examples(ROOT / f"docs/{name}.md", tmp_path, monkeypatch) >= 2


def run_examples(page, folder, monkeypatch):
    """Indented commands and Python blocks. Those in `sh` blocks name the reader's own files."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    monkeypatch.chdir(folder)
    text = page.read_text()
    lines = re.findall(r"^    (navsim .*)", FENCED.sub("", text).replace("\\\n", ""), re.MULTILINE)
    commands = [line for line in lines if not WAITS_FOR_A_PERSON.search(line)]
    for command in commands:
        result = CliRunner().invoke(
            app, shlex.split(command, comments=True)[1:], catch_exceptions=False
        )
        assert result.exit_code == 0, f"{command}\n{result.output}"
    programs, names = [code for kind, code in FENCED.findall(text) if kind == "python"], {}
    for code in programs:
        exec(compile(code, str(page), "exec"), names)
    return len(commands) + len(programs)
