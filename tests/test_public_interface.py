"""The public Python names and the command's options are those of docs/public-interface.txt."""

import pytest

from scripts.generate_interface import TARGET, broken_promises, listing


def test_every_promise_holds_and_is_listed():
    pinned, current = TARGET.read_text(encoding="utf-8"), listing()
    assert broken_promises(pinned, current) == []
    assert current == pinned, "run `make generate` to list what is new"


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        ("f(a, b=1)", "f(a, b=1, c=2)", True),
        ("f(a, b)", "f(a, b=1)", True),
        ("f(a, *, b=1)", "f(a, b=1)", True),
        ("f(a, b=1)", "f(a, c=2, b=1)", False),
        ("f(a, b=1)", "f(a, b=2)", False),
        ("f(a)", "f(a, b)", False),
        ("f(a)", "f(x)", False),
        ("f(a, **rest)", "f(a)", False),
        ("A.x", "A.y", False),
        ("$ navsim go MAP", "$ navsim go MAP [MORE]", True),
        ("$ navsim go MAP", "$ navsim go MAP MORE", False),
        ("$ navsim go --to VALUE", "$ navsim go --to VALUE ...", True),
        ("$ navsim go --to VALUE", "$ navsim go --to", False),
        ("$ navsim go --a", "$ navsim go --a\n$ navsim go --b VALUE, required", False),
    ],
)
def test_only_changes_that_keep_old_programs_working_pass(old, new, is_kept):
    assert (broken_promises(old, new) == []) == is_kept
