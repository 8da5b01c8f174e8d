"""`navsim knobs`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument

from navcore.errors import InputError
from navcore.knobs import Knob
from service.cli.command import Report


def knobs(
    word: Annotated[
        str, Argument(metavar="[WORD]", help="Only those that mention it.", show_default=False)
    ] = "",
) -> Report:
    """List the settings for --set, episode files and studies."""
    from service.reference import knobs_by_topic

    topics = {
        topic: matches
        for topic, rows in knobs_by_topic().items()
        if (matches := [k for k in rows if word.lower() in f"{k.key} {k.description}".lower()])
    }
    if not topics:
        raise InputError(f"no setting mentions '{word}'; leave it out to see them all")
    text = ["\n".join([topic, *map(_described, rows)]) for topic, rows in topics.items()]
    data = {topic: [asdict(knob) for knob in rows] for topic, rows in topics.items()}
    return Report(data, "\n\n".join(text))


def _described(knob: Knob) -> str:
    default = "" if knob.default is None else f" = {knob.default}"
    details = "; ".join(filter(None, [knob.unit, knob.range]))
    return (
        f"  {knob.key}{default}" + f"  ({details})" * bool(details) + f"\n      {knob.description}"
    )
