"""Small OpenDRIVE maps, written in a few lines each."""

import math
from xml.sax.saxutils import quoteattr


def _spelt(value):
    return str(value).lower() if isinstance(value, bool) else str(value)


class _Tags:
    """`X.lane(child, id=1)` gives `<lane id="1">child</lane>`; None leaves an attribute out."""

    def __getattr__(self, name):
        def element(*children, **attributes):
            written = "".join(
                f" {key.rstrip('_')}={quoteattr(_spelt(value))}"
                for key, value in attributes.items()
                if value is not None
            )
            return f"<{name}{written}>{''.join(children)}</{name}>\n"

        return element


X = _Tags()
WIDTH_M = 4.0


def lane(id, *children, type="driving", width=WIDTH_M, before=None, after=None, **attributes):
    links = X.link(
        X.predecessor(id=before) if before else "", X.successor(id=after) if after else ""
    )
    size = X.width(sOffset=0, a=width) if width is not None else ""
    return X.lane(links, size, *children, id=id, type=type, **attributes)


def section(left=(), right=(), s=0, **attributes):
    sides = (X.left(*left) if left else "") + (X.right(*right) if right else "")
    return X.laneSection(sides, s=s, **attributes)


def both_ways(count=1):
    ids = range(1, count + 1)
    return section([lane(n) for n in ids], [lane(-n) for n in ids])


def road(id, length, *children, shape=None, x=0, y=0, hdg=0, lanes=None, **attributes):
    plan = X.planView(X.geometry(shape or X.line(), s=0, x=x, y=y, hdg=hdg, length=length))
    return X.road(
        plan, X.lanes(lanes or both_ways()), *children, id=id, length=length, **attributes
    )


def link(before=None, after=None):
    """Each end is (road, contact point), or a junction's id."""

    def end(tag, target):
        if isinstance(target, tuple):
            return tag(elementType="road", elementId=target[0], contactPoint=target[1])
        return tag(elementType="junction", elementId=target) if target else ""

    return X.link(end(X.predecessor, before), end(X.successor, after))


def document(*parts, header=""):
    return X.OpenDRIVE(X.header(header, revMajor=1, revMinor=6), *parts)


def straight(length=2000, *children, **attributes):
    """Along x from the origin, with three lanes each way."""
    return document(road(1, length, *children, lanes=both_ways(3), **attributes))


def ring(radius=100):
    """Anticlockwise from the origin round (0, radius), joined to itself."""
    joined, arc = link(("1", "end"), ("1", "start")), X.arc(curvature=1 / radius)
    return document(road(1, math.tau * radius, joined, shape=arc, lanes=both_ways(2)))


ARMS = {"west": math.pi, "south": -math.pi / 2, "east": 0.0, "north": math.pi / 2}


def crossroads(signals=None, junction_extras="", extras=""):
    """Four arms of 100 m, each drawn outwards from 10 m off the origin."""
    roads, connections = [], []
    for name, angle in ARMS.items():
        start = {"x": 10 * math.cos(angle), "y": 10 * math.sin(angle)}
        signs = X.signals((signals or {}).get(name, ""))
        roads.append(road(name, 100, link("J"), signs, hdg=angle, **start))
        for other, exit_angle in ARMS.items():
            if other == name:
                continue
            turn = math.remainder(exit_angle - angle - math.pi, math.tau)
            roads.append(
                road(
                    f"{name}-{other}",
                    10 * abs(turn) if abs(turn) > 0.1 else 20,
                    link((name, "start"), (other, "start")),
                    shape=X.arc(curvature=round(turn / (5 * math.pi), 9)),
                    lanes=section(right=[lane(-1, before=1, after=-1)]),
                    hdg=angle + math.pi,
                    junction="J",
                    **start,
                )
            )
            lanes = X.laneLink(from_=1, to=-1)
            ends = {"incomingRoad": name, "connectingRoad": f"{name}-{other}"}
            connections.append(X.connection(lanes, contactPoint="start", **ends))
    return document(*roads, extras, X.junction(*connections, junction_extras, id="J"))


def light(id, s=1.0):
    """For traffic that comes in along an arm."""
    return X.signal(id=id, s=s, t=5, dynamic="yes", orientation="-", type=1000001)
