"""Expands a parameter distribution file into its runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

import numpy as np

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.inputs import input_path, locate, named_path
from navcore.io.output.files import PathLike
from navcore.limits import Limit
from openscenario.reading.documents.document import Document
from openscenario.reading.documents.expressions import as_text
from openscenario.reading.documents.nodes import Node
from openscenario.reading.documents.parameters import Scope

MAX_VALUES = Limit("distribution_values", 1_000_000, "values of one parameter, or random runs")
MAX_RUNS = Limit("distribution_runs", 10**12, "runs in a parameter distribution")

Assignment = dict[str, str]
_DIGITS = 12
"""Significant; fewer than a float's, so that steps of 0.1 give 0.3."""


@dataclass(frozen=True)
class Distribution:
    """A scenario and the parameter values of each of its runs. Runs are made on demand."""

    path: Path
    scenario: Path
    axes: Sequence[Sequence[Assignment]]
    """Every combination of one from each is a run; the last varies fastest."""

    def __len__(self) -> int:
        return math.prod(map(len, self.axes))

    def __iter__(self) -> Iterator[Assignment]:
        return map(self.run, range(len(self)))

    def run(self, number: int | None) -> Assignment:
        """The values of a run. Its number may be left out if there is only one."""
        count = len(self)
        if not (count == 1 if number is None else 0 <= number < count):
            raise InputError(
                f"{self.path}: is a parameter distribution with {count:,} runs; choose one with "
                f"scenario.run, from 0 to {count - 1}"
            )
        chosen, rest = [], number or 0
        for axis in reversed(self.axes):
            rest, index = divmod(rest, len(axis))
            chosen.append(axis[index])
        return {name: value for part in reversed(chosen) for name, value in part.items()}


def is_distribution(path: PathLike) -> bool:
    return Document(path).is_distribution


def read_distribution(path: PathLike, seed: int | None = None) -> Distribution:
    """`seed` is for a stochastic distribution that has none of its own."""
    found = input_path(path, "parameter distribution")
    document = Document(found)
    node = Node.top(document, document.root, Scope(), {}).one("ParameterValueDistribution")
    file = node.one("ScenarioFile")
    scenario = locate(named_path(found.parent, file.text("filepath")))
    if not scenario.is_file():
        raise file.error(f"there is no scenario at {scenario}; correct the path")
    kind = node.one("Deterministic", "Stochastic")
    if kind.tag == "Stochastic":
        axes = [_random_runs(kind, seed or 0)]
    else:
        single, multiple = (f"Deterministic{n}ParameterDistribution" for n in ("Single", "Multi"))
        axes = [
            _values(n) if n.tag == single else _value_sets(n) for n in kind.all(single, multiple)
        ]
    document.check_unread()
    MAX_RUNS.check(min(math.prod(map(len, axes)), 10**18), kind.where)
    return Distribution(found, scenario, axes)


def _raw(node: Node, attribute: str) -> str:
    """Unresolved, since it may use the scenario's parameters only once it is in the scenario."""
    return node.written(attribute) or node.text(attribute)


def _name(node: Node, attribute: str) -> str:
    return _raw(node, attribute).strip().removeprefix("$")


def _rounded(value: float) -> str:
    return as_text(float(f"{value:.{_DIGITS}g}"))


def _range(node: Node | None) -> tuple[float, float]:
    if node is None:
        return -math.inf, math.inf
    low, high = node.number("lowerLimit"), node.number("upperLimit")
    if low > high:
        raise node.error("the lower limit is above the upper one; swap them")
    return low, high


def _values(node: Node) -> list[Assignment]:
    name, kind = _name(node, "parameterName"), node.one("DistributionSet", "DistributionRange")
    if kind.tag == "DistributionSet":
        return [{name: _raw(element, "value")} for element in kind.some("Element")]
    (low, high), step = _range(kind.one("Range")), kind.number("stepWidth")
    if step <= 0:
        raise kind.error(f"stepWidth is {step:g}; give one above 0")
    MAX_VALUES.check((high - low) / step, kind.where, "widen the steps")
    return [{name: _rounded(low + n * step)} for n in range(int((high - low) / step + 1e-9) + 1)]


def _value_sets(node: Node) -> list[Assignment]:
    return [
        {
            _name(each, "parameterRef"): _raw(each, "value")
            for each in one.all("ParameterAssignment")
        }
        for one in node.one("ValueSetDistribution").some("ParameterValueSet")
    ]


def _random_runs(node: Node, seed: int) -> list[Assignment]:
    count = node.integer("numberOfTestRuns")
    if count < 1:
        raise node.error(f"numberOfTestRuns is {count}; give 1 or more")
    MAX_VALUES.check(count, node.where)
    own_seed = np.float64(node.number("randomSeed", seed % 10**11)).view(np.uint64)
    random = np.random.default_rng(int(own_seed))
    columns = {}
    for each in node.some("StochasticDistribution"):
        kind = each.one(*_DRAWS)
        columns[_name(each, "parameterName")] = _DRAWS[kind.tag](kind, random, count)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _pick(nodes: list[Node], random: np.random.Generator, count: int) -> list[Node]:
    weights = np.array([node.magnitude("weight") for node in nodes])
    if not weights.any():
        raise nodes[0].error("all weights are 0; give one above 0")
    return [nodes[index] for index in random.choice(len(nodes), count, p=weights / weights.sum())]


def _from_set(node: Node, random: np.random.Generator, count: int) -> list[str]:
    return [_raw(element, "value") for element in _pick(node.some("Element"), random, count)]


def _from_histogram(node: Node, random: np.random.Generator, count: int) -> list[str]:
    bins = node.some("Bin")
    ranges = {each: _range(each.one("Range")) for each in bins}
    return [_rounded(random.uniform(*ranges[each])) for each in _pick(bins, random, count)]


def _uniform(node: Node, random: np.random.Generator, count: int) -> list[str]:
    return list(map(_rounded, random.uniform(*_range(node.one("Range")), count)))


def _between(
    node: Node, low: float, high: float, random: np.random.Generator, count: int
) -> Floats:
    """Probabilities between those of a range's two ends."""
    if not low < high:
        raise node.error("its range holds next to none of the distribution; widen it")
    return np.clip(random.uniform(low, high, count), 1e-16, 1 - 1e-16)


def _normal(node: Node, random: np.random.Generator, count: int) -> list[str]:
    """For a log-normal distribution, the mean and the variance are those of the logarithm."""
    mean, variance = node.number("expectedValue"), node.magnitude("variance")
    ends, is_log = _range(node.find("Range")), node.tag == "LogNormalDistribution"
    if is_log:
        low, high = (math.log(end) if end > 0 else -math.inf for end in ends)
        ends = (low, high)
    values = np.full(count, mean)
    if variance:
        normal = NormalDist(mean, math.sqrt(variance))
        shares = _between(node, normal.cdf(ends[0]), normal.cdf(ends[1]), random, count)
        values = np.array(list(map(normal.inv_cdf, shares)))
    return list(map(_rounded, np.exp(np.minimum(values, 700)) if is_log else values))


def _poisson(node: Node, random: np.random.Generator, count: int) -> list[str]:
    from scipy.stats import poisson

    law, (low, high) = poisson(node.magnitude("expectedValue")), _range(node.find("Range"))
    shares = _between(node, law.cdf(np.ceil(low) - 1), law.cdf(high), random, count)
    return list(map(_rounded, law.ppf(shares)))


_DRAWS: dict[str, Callable[[Node, np.random.Generator, int], list[str]]] = {
    "ProbabilityDistributionSet": _from_set,
    "Histogram": _from_histogram,
    "UniformDistribution": _uniform,
    "NormalDistribution": _normal,
    "LogNormalDistribution": _normal,
    "PoissonDistribution": _poisson,
}
