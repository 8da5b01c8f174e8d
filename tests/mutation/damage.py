"""Seeded ways to damage a file. Each takes its bytes and a random generator."""

import re

NUMBER = re.compile(rb"(?<![\w.])-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?![\w.])")
WORD = re.compile(rb"[A-Za-z_][\w-]{2,}")
ATTRIBUTE = re.compile(rb' [\w:]+="[^"]*"|\b\w+: [^,}\n]+,?')
EXTREMES = (b"0", b"-1", b"-1e9", b"1e9", b"1e308", b"1e-300", b"99999999999999999999", b"0.5", b"")
MISSING = b"nan"
"""Some formats take it for a missing value, so it may change a result without a word."""
NOT_NUMBERS = (b"inf", b"1x2", b"1.2.3", b"4e")


def _replace(pattern, data, rng, choose):
    spans = [found.span() for found in pattern.finditer(data)] or [(0, 0)]
    start, end = rng.choice(spans)
    return data[:start] + choose(data[start:end]) + data[end:]


def extreme_number(data, rng):
    return _replace(NUMBER, data, rng, lambda _: rng.choice([*EXTREMES, MISSING]))


def not_a_number(data, rng):
    return _replace(NUMBER, data, rng, lambda _: rng.choice(NOT_NUMBERS))


def other_word(data, rng):
    return _replace(WORD, data, rng, lambda _: rng.choice(WORD.findall(data) or [b"x"]))


def lost_attribute(data, rng):
    return _replace(ATTRIBUTE, data, rng, lambda _: b"")


def lost_line(data, rng):
    return _replace(re.compile(rb".*\n"), data, rng, lambda _: b"")


def doubled_line(data, rng):
    return _replace(re.compile(rb".*\n"), data, rng, lambda line: 2 * line)


def changed_byte(data, rng):
    at = rng.randrange(len(data))
    return data[:at] + bytes([data[at] ^ rng.randrange(1, 256)]) + data[at + 1 :]


def cut_short(data, rng):
    return data[: rng.randrange(len(data))]


TEXT_DAMAGE = (
    *(extreme_number, extreme_number, extreme_number, not_a_number, other_word, lost_attribute),
    *(lost_line, doubled_line, changed_byte, cut_short),
)
BINARY_DAMAGE = (changed_byte, changed_byte, changed_byte, cut_short)
