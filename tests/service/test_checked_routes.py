"""`--verify` and `--check` from the command, here and on a server."""

import pytest

ENDS = "--from", "500020,4000170", "--to", "500120,4000170"
INTO_THE_PEN = "--from", "500120,4000170", "--to", "500170,4000170", "--limits", "none"


@pytest.fixture(params=["local", "server"])
def where(request):
    return ("--server", request.getfixturevalue("server").address) * (request.param == "server")


def test_verify(navsim, site, where):
    command = "route", site / "hill.tif", *where
    assert "verified" not in navsim(*command, *ENDS, "--json")["routes"][0]
    assert navsim(*command, *ENDS, "--verify", "--json")["routes"][0]["verified"] is True
    refusal = navsim(*command, *INTO_THE_PEN, "--verify", status=3)
    assert "arrives on the full plant" in refusal.output
