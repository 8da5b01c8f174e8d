"""How an output reaches the disk, and what it may not replace."""

import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from navcore import InputError
from navcore.io.inputs import input_path
from navcore.io.output.files import (
    atomic_write,
    check_distinct,
    check_output,
    growing_file,
    write_text,
)
from navcore.io.output.protection import protecting_inputs


def write_growing(path, text):
    with growing_file(path, lambda file: file.write(text[:1].encode())) as file:
        file.write(text[1:].encode())


either_writer = pytest.mark.parametrize("write", [write_text, write_growing])


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("navcore.io.output.files.LOCK_WAIT_S", 0)


def listing():
    return sorted(map(str, Path().rglob("*")))


@either_writer
def test_a_link_is_written_through_and_the_mode_is_kept(write):
    write("kept/real.csv", "old")
    Path("kept/real.csv").chmod(0o640)
    Path("link.csv").symlink_to("kept/real.csv")
    os.link("kept/real.csv", "backup.csv")
    write("link.csv", "new")
    assert Path("link.csv").is_symlink()
    assert (Path("kept/real.csv").read_text(), Path("backup.csv").read_text()) == ("new", "old")
    assert stat.S_IMODE(Path("kept/real.csv").stat().st_mode) == 0o640
    assert listing() == ["backup.csv", "kept", "kept/real.csv", "link.csv"]


@either_writer
def test_a_pipe_is_written_into(write):
    os.mkfifo("pipe.csv")
    with ThreadPoolExecutor(1) as reader:
        received = reader.submit(Path("pipe.csv").read_text)
        write("pipe.csv", "rows")
    assert received.result() == "rows"
    assert Path("pipe.csv").is_fifo()


@either_writer
def test_a_device_is_written_into(write):
    terminal, device = os.openpty()
    write(os.ttyname(device), "rows")
    received = b""
    while len(received) < 4:
        received += os.read(terminal, 4)
    assert received == b"rows"
    os.close(terminal)
    os.close(device)


def test_the_file_that_standard_output_goes_to_is_added_to():
    program = (
        "from navcore.io.output.files import write_text; write_text('log', 'rows,'); print('sum')"
    )
    with Path("log").open("w") as log:
        print("earlier,", end="", file=log, flush=True)
        subprocess.run([sys.executable, "-c", program], stdout=log, check=True)
    assert Path("log").read_text() == "earlier,rows,sum\n"


@either_writer
def test_a_second_writer_is_refused_under_any_name(write):
    Path("link").symlink_to("out")
    with growing_file("out", lambda file: file.write(b"first")):
        for name in ("out", "link"):
            with pytest.raises(InputError, match="another run is writing it") as refusal:
                write(name, "second")
            assert refusal.value.reason == "IN_USE"
    assert (Path("out").read_text(), listing()) == ("first", ["link", "out"])


def test_the_next_write_clears_away_what_a_killed_one_left():
    program = (
        "import os; from navcore.io.output.files import atomic_write\n"
        "with atomic_write('out.csv') as scratch: scratch.write_text('half'); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
    assert listing()
    write_text("out.csv", "whole")
    assert listing() == ["out.csv"]


@pytest.mark.parametrize("name", ["in.csv", "sub/../in.csv", "soft.csv", "hard.csv", "up/in.csv"])
@pytest.mark.parametrize("is_read_first", [True, False])
def test_an_input_is_no_output_by_any_name_or_in_either_order(name, is_read_first):
    Path("in.csv").write_text("mine")
    Path("sub").mkdir()
    Path("soft.csv").symlink_to("in.csv")
    Path("up").symlink_to(".")
    os.link("in.csv", "hard.csv")
    first, second = lambda: input_path("in.csv"), lambda: check_output(name)
    if not is_read_first:
        first, second = second, first
    with protecting_inputs():
        first()
        with pytest.raises(InputError, match="is also an input"):
            second()
        with pytest.raises(InputError, match="is also an input"):
            write_text(name, "lost")
    assert Path("in.csv").read_text() == "mine"


def test_a_command_may_read_what_it_has_written():
    Path("made.csv").write_text("earlier")
    with protecting_inputs():
        write_text("made.csv", "new")
        assert input_path("made.csv").read_text() == "new"


def test_two_outputs_are_not_one_file():
    Path("link").symlink_to("out")
    with pytest.raises(InputError, match="two outputs name the same file"):
        check_distinct(["out", "link"])


@pytest.mark.parametrize("name", ["folder", "file/inside", "loop", "x" * 300, "a\0b", "helper.py"])
def test_an_impossible_output_is_refused_before_the_work(name):
    Path("folder").mkdir()
    Path("loop").symlink_to("loop")
    for file in ("file", "helper.py"):
        Path(file).touch()
    with pytest.raises(InputError):
        check_output(name)


@pytest.mark.parametrize(
    ("number", "reason", "words"),
    [
        (errno.ENOSPC, "DISK_FULL", "the disk is full"),
        (errno.EDQUOT, "DISK_FULL", "the disk is full"),
        (errno.EROFS, "DISK_READ_ONLY", "the disk is read-only"),
        (errno.EACCES, "INVALID_INPUT", "Permission denied"),
    ],
)
def test_a_full_or_read_only_disk_is_named(number, reason, words):
    with pytest.raises(InputError, match=words) as failure, atomic_write("out"):
        raise OSError(number, os.strerror(number))
    assert (failure.value.reason, listing()) == (reason, [])
