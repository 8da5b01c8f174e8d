"""Testing triggers: rules, edges, delays and groups."""

from navcore.jit import inline, kernel, stage
from openscenario.kernels.anchors import resolve
from openscenario.kernels.board import Board, Condition, Edge, Test, Trigger
from openscenario.kernels.entity_tests import compare, holds_for
from openscenario.kernels.records import NOBODY, Cast, Clock, Relation, World


@kernel
def next_to_fire(world: World, cast: Cast, board: Board, first: int) -> int:
    """Test the armed triggers from `first` on, and return the first that fires, or NOBODY."""
    for row in range(first, len(board.triggers)):
        trigger = board.triggers[row]
        if not trigger.armed:
            continue
        fires, group = trigger.conditions.first == trigger.conditions.stop, True
        for index in range(trigger.conditions.first, trigger.conditions.stop):
            condition = board.conditions[index]
            # After a false member only those with a delay are tested, to keep their history.
            if group or condition.delay_ticks > 0:
                result = _edged(condition, _holds(world, cast, board, condition))
                group &= _delayed(board, trigger, condition, cast.clock, result)
            if condition.ends_group:
                fires, group = fires or group, True
        if fires:
            return row
    return NOBODY


@inline
def _edged(condition: Condition, holds: bool) -> bool:
    changed = condition.tested and holds != condition.held
    condition.held_from_first = holds and (condition.held_from_first or not condition.tested)
    condition.tested, condition.held = True, holds
    if condition.edge == Edge.NONE:
        return holds
    return changed and (condition.edge == Edge.EITHER or holds == (condition.edge == Edge.RISING))


@inline
def _delayed(
    board: Board, trigger: Trigger, condition: Condition, clock: Clock, result: bool
) -> bool:
    if condition.delay_ticks == 0:
        return result
    size = condition.delay_ticks + 1
    now = condition.history + clock.tick % size
    # Time 0 is tested twice, before and after the first actions have been applied.
    board.history[now] = result or (clock.tick == 0 and board.history[now])
    then = clock.tick - condition.delay_ticks
    return then >= trigger.armed_tick and board.history[condition.history + then % size]


@inline
def _holds(world: World, cast: Cast, board: Board, condition: Condition) -> bool:
    test, values = condition.test, board.values
    if test >= Test.SPEED:
        return _holds_for_subjects(world, cast, board, condition)
    if test == Test.STAGE:
        entered = values[condition.slot] != condition.seen
        condition.seen = values[condition.slot]
        return entered or values[condition.slot + 1] != 0
    measured = cast.clock.time_s
    if test == Test.VALUE:
        measured = values[condition.slot]
    elif test == Test.TIME_OF_DAY:
        measured = values[condition.slot] + values[condition.slot + 1] * measured
    return compare(measured, condition.rule, condition.value)


@inline
def _holds_for_subjects(world: World, cast: Cast, board: Board, condition: Condition) -> bool:
    if condition.anchor.relation != Relation.FIXED:
        _move_mark(world, cast, condition)
    holds = False
    for row in range(condition.subjects.first, condition.subjects.stop):
        subject = board.members[row]
        if cast.actors[subject].present:
            holds = holds_for(world, cast, board.members, condition, subject)
            if holds != condition.every_subject:
                break
    return holds


@stage
def _move_mark(world: World, cast: Cast, condition: Condition) -> None:
    origin, mark = cast.actors[condition.anchor.entity], cast.actors[condition.other]
    mark.present, mark.pose = origin.present, origin.pose
    resolve(world, condition.anchor, origin, mark.pose, mark.any_lane)
