"""Reads `.tir` tyre property files: PAC2002 and MF 5.2, 6.1 and 6.2."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from navcore.errors import InputError, suggest
from navcore.io.output.files import PathLike
from navcore.io.tables.numerals import decimal_marks, parse_number
from navcore.io.text import read_text
from navcore.io.usage import Usage, matcher
from navcore.limits import Limit
from plant.tyres.coefficients import SECTION_OF, find_fault

MAX_BYTES = Limit("tir_bytes", 4 << 20, "bytes in a .tir file")

NEWTONS = {
    **dict.fromkeys(("newton", "newtons", "n"), 1.0),
    **dict.fromkeys(("knewton", "kilonewton", "kn"), 1e3),
    **dict.fromkeys(("pound_force", "lbf"), 4.4482216),
    **dict.fromkeys(("kg_force", "kilogram_force", "kgf"), 9.80665),
    "kpound_force": 4448.2216,
    "millinewton": 1e-3,
}
OTHER_MODELS = ("PAC89", "PAC94", "FIALA", "UATIRE", "FTIRE", "5.2.1", "PAC_MC", "PAC_TIME")
# Adams names the pressures otherwise, and LFZO is often written with a zero.
OTHER_NAMES = {"IP": "INFLPRES", "IP_NOM": "NOMPRES", "LFZ0": "LFZO"}
_HARMLESS_SECTIONS = """
    MDI_HEADER UNITS *_RANGE SHAPE INERTIA STRUCTURAL CONTACT_PATCH ALIGNING_* OVERTURNING_*
    TURNSLIP_*
"""
_HARMLESS = """
    PROPERTY_FILE_FORMAT USE_MODE FE_METHOD MFSAFE? VXLOW LONGVL TYRESIDE BELT_DYNAMICS MESSAGES
    CONTACT_MODEL LOCAL_SOLVER* USER_SUB_ID N_TIRE_STATES ROAD_* HMAX_LOCAL TIME_SWITCH_INTEG PDX3
    RBX3 PDY3 PEY[45] PKY[35] RBY4 RVY3 PPY5 LGA[XZ] LKG LKZC LRES LS LGYR LMX LVMX LMP LCZ
    [BDF]REFF DYNAMIC_* MC_CONTOUR_? Q_* PFZ1 BOTTOM* WIDTH ASPECT_RATIO RIM_* CONSTRUCTION
    DATESTAMP *TEST_* TIRE_D*
"""
"""Solvers' settings, the lesser moments and camber terms, and the belt's details."""
_SECTION = re.compile(r"\[\s*(\w+)\s*\]")
_ASSIGNMENT = re.compile(r"(\w+)\s*(=?)\s*(.*)")
_QUOTES = "'\"\u2018\u2019\u201c\u201d"


class _Entry(NamedTuple):
    section: str
    key: str
    text: str | None  # None where the line has no '='
    line: int


def read_tir(path: PathLike) -> dict[str, float]:
    """The coefficients of the ground forces and the trail, by their names, in SI units."""
    entries = list(_entries(read_text(path, MAX_BYTES, "tyre file")))
    if not any(entry.section for entry in entries):
        raise InputError(f"{path}: has no [SECTION] with KEY = value lines; give a .tir file")
    _check_model(entries, path)
    used = [entry for entry in entries if entry.key in SECTION_OF]
    mark = "," if decimal_marks(entry.text or "" for entry in used) == {","} else "."
    values: dict[str, float] = {}
    for entry in used:
        if entry.text == "" and entry.key in ("INFLPRES", "NOMPRES"):  # left blank by fitters
            continue
        value = _number(entry, mark, path)
        if values.setdefault(entry.key, value) != value:
            raise InputError(f"{_place(entry, path)} is given twice, with two values; keep one")
    if "FNOMIN" in values:
        values["FNOMIN"] *= _newtons(entries, path)
    if fault := find_fault(values):
        key, cause = fault
        found = next((entry for entry in used if entry.key == key), None)
        place = _place(found, path) if found else f"{path}: [{SECTION_OF[key]}] {key}"
        raise InputError(f"{place} {cause}")
    _warn_of_unused(entries, used, path)
    return values


def _warn_of_unused(entries: list[_Entry], used: list[_Entry], path: PathLike) -> None:
    usage = Usage()
    for entry in entries:
        if entry.text and not matcher(_HARMLESS_SECTIONS)(entry.section):
            usage.held[(entry.key,)] = 1
    usage.asked.update(entry.key for entry in used)
    usage.warn_of_unused(path, _HARMLESS)


def _entries(text: str) -> Iterator[_Entry]:
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        content = re.split(r"[$!#%]|//", line, maxsplit=1)[0].strip()
        if header := _SECTION.match(content):
            section = header[1].upper()
        elif found := _ASSIGNMENT.match(content):
            value = found[3].strip(_QUOTES + " \t;") if found[2] else None
            key = found[1].upper()
            yield _Entry(section, OTHER_NAMES.get(key, key), value, number)


def _place(entry: _Entry, path: PathLike) -> str:
    return f"{path}, line {entry.line}: [{entry.section}] {entry.key}"


def _number(entry: _Entry, mark: str, path: PathLike) -> float:
    if entry.text is None:
        raise InputError(f"{_place(entry, path)} has no '='; write {entry.key} = value")
    try:
        return parse_number(re.sub(r"(?<=[\d.])[dD](?=[+-]?\d)", "e", entry.text), mark)
    except ValueError as error:
        raise InputError(f"{_place(entry, path)}: {error}; correct it") from None


def _check_model(entries: list[_Entry], path: PathLike) -> None:
    for entry in entries:
        if entry.key == "PROPERTY_FILE_FORMAT" and (entry.text or "").upper() in OTHER_MODELS:
            raise InputError(
                f"{_place(entry, path)} is '{entry.text}', another tyre model; "
                "use a PAC2002 or MF 5.2, 6.1 or 6.2 file"
            )


def _newtons(entries: list[_Entry], path: PathLike) -> float:
    """The file's unit of force. Slips have no unit, and the coefficients are always for radians."""
    for entry in entries:
        if (entry.section, entry.key) == ("UNITS", "FORCE"):
            unit = (entry.text or "").lower()
            if unit not in NEWTONS:
                raise InputError(
                    f"{_place(entry, path)} is '{unit[:40]}'; {suggest(unit, NEWTONS)}"
                )
            return NEWTONS[unit]
    return 1.0
