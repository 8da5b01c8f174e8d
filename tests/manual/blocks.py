"""Runs the code blocks of a page of the manual, in the working folder."""

import re
import shlex
from pathlib import Path

from typer.testing import CliRunner

from service import Server
from service.cli import app

FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXAMPLE = re.compile(
    r"(?:Save this as `(?P<file>\S+)`:\n\n)?^```(?P<kind>\w*)\n(?P<block>.*?)^```"
    r"|^    navsim (?P<command>[^\n]*)",
    re.MULTILINE | re.DOTALL,
)
WAITS_FOR_A_PERSON = ("serve", "view", "udp")
SERVICE = "127.0.0.1:50051"


def follow(text):
    """Indented commands, Python blocks and files to save, in order; gives their number.

    A server of our own stands in for the one that the page names. Commands in `sh` blocks name
    the reader's own files, and are not run.
    """
    names, count = {}, 0
    with Server() as server:
        for example in EXAMPLE.finditer(text.replace("\\\n", "").replace(SERVICE, server.address)):
            if example["file"]:
                Path(example["file"]).write_text(example["block"])
            elif example["kind"] == "python":
                exec(example["block"], names)
            elif example["command"] and not example["command"].startswith(WAITS_FOR_A_PERSON):
                run(example["command"])
            else:
                continue
            count += 1
    return count


def run(command):
    result = CliRunner().invoke(app, shlex.split(command, comments=True), catch_exceptions=False)
    print(result.output)
    assert result.exit_code == 0, command
