"""Warns of things in a scenario that are legal but unlikely to be meant."""

from navcore.errors import warn
from openscenario.kernels.conditions.entity_conditions import compare
from openscenario.kernels.conditions.trigger_tables import ConditionEdge, ConditionKind, Rule
from openscenario.reading.conditions import RULES, ConditionSpec
from openscenario.reading.context import Context
from openscenario.reading.documents.nodes import Node
from openscenario.reading.storyboard import Element, Storyboard

_FROM_THEN_ON = (Rule.GREATER, Rule.GREATER_OR_EQUAL)


def warn_of_dead_edges(storyboard: Storyboard, context: Context) -> set[ConditionSpec]:
    """Returns the conditions whose rising edge can never come."""
    dead = set()
    for element, conditions in storyboard.triggers:
        for spec in conditions:
            if spec.record["edge"] != ConditionEdge.RISING:
                continue
            if reason := _why_it_cannot_rise(spec, _earliest_test_s(storyboard, element), context):
                warn(
                    f"{spec.node.where}: its rising edge can never fire, because {reason}; "
                    "use conditionEdge='none'"
                )
                dead.add(spec)
    return dead


def _why_it_cannot_rise(spec: ConditionSpec, first_s: float, context: Context) -> str | None:
    test, rule, value = (spec.record[name] for name in ("kind", "rule", "value"))
    if test == ConditionKind.VALUE and spec.record["slot"] not in context.values.changing:
        return "nothing in the scenario changes the value"
    if test != ConditionKind.TIME or rule == Rule.NOT_EQUAL:
        return None
    if rule in (Rule.LESS, Rule.LESS_OR_EQUAL):
        return "time only grows"
    if compare(first_s, Rule.GREATER if rule == Rule.GREATER else Rule.GREATER_OR_EQUAL, value):
        return f"it is first tested at {first_s:g} s or later, when that time has come"
    return None


def _earliest_test_s(storyboard: Storyboard, element: Element) -> float:
    """An event's trigger is not tested until its act has started."""
    act = element.parent
    while act and act.kind != "act":
        act = act.parent
    if act is None or act.start is None:
        return 0.0
    groups: list[float] = []
    group = 0.0
    for spec in storyboard.triggers[act.start].conditions:
        record = spec.record
        if record["kind"] == ConditionKind.TIME and record["rule"] in _FROM_THEN_ON:
            just_after_s = 1e-5 * (record["rule"] == Rule.GREATER)
            group = max(group, record["value"] + just_after_s + spec.delay_s)
        if record["ends_group"]:
            groups, group = [*groups, group], 0.0
    return min(groups, default=0.0)


def warn_of_broken_constraints(root: Node, context: Context) -> None:
    for node in root.within("ParameterDeclarations", "ParameterDeclaration"):
        name = node.name()
        text, encode = root.scope.declared()[name].text or "", context.values.encode
        allows = [
            all(
                compare(encode(text), each.choice("rule", RULES), encode(each.text("value")))
                for each in group.all("ValueConstraint")
            )
            for group in node.all("ConstraintGroup")
        ]
        if allows and not any(allows):
            warn(f"{node.where}: {name} = {text} is outside its constraints; running it anyway")
