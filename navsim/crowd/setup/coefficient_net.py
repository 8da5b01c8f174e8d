"""The optional network that changes each vehicle's gains by what lies ahead of it."""

from functools import cached_property
from typing import Literal, Self

import numpy as np
from pydantic import field_validator, model_validator

from navcore.arrays import Floats, Ints
from navcore.errors import suggest
from navcore.io.output.files import PathLike
from navcore.io.yaml_files import read_yaml
from navcore.knobs import Settings, knob
from navsim.crowd.kernels.records import Maps, World
from navsim.crowd.maps.features import FEATURES, GAINS, apply_net
from plant.records import Fleet

MOST_UNITS, MOST_LAYERS, MOST_WEIGHT = 256, 8, 1e6


class Layer(Settings):
    weights: list[list[float]] = knob(..., "", "A row for each output, a column for each input.")
    biases: list[float] = knob(..., "", "One for each output.", min_length=1, max_length=MOST_UNITS)


class CoefficientNet(Settings):
    """Its three outputs are added to `barrier_gain`, `goal_gain` and `damping`, so that zero
    weights change nothing. Between layers comes tanh."""

    version: Literal[1] = knob(..., "", "The version of this format.")
    features: list[str] = knob(
        ..., "", "The inputs, in order.", min_length=1, max_length=MOST_UNITS
    )
    layers: list[Layer] = knob(..., "", "From first to last.", min_length=1, max_length=MOST_LAYERS)

    @field_validator("features")
    @classmethod
    def _known(cls, features: list[str]) -> list[str]:
        for name in features:
            if name not in FEATURES:
                raise ValueError(f"the feature '{name[:60]}' is unknown; {suggest(name, FEATURES)}")
        return features

    @model_validator(mode="after")
    def _fitting(self) -> Self:
        inputs = len(self.features)
        for number, layer in enumerate(self.layers):
            outputs = len(layer.biases)
            if [len(row) for row in layer.weights] != [inputs] * outputs:
                raise ValueError(f"layers.{number}.weights must have {outputs} rows of {inputs}")
            if np.abs(np.c_[layer.weights, layer.biases]).max() > MOST_WEIGHT:
                raise ValueError(f"layers.{number} has a weight beyond {MOST_WEIGHT:g}; retrain it")
            inputs = outputs
        if inputs != GAINS:
            raise ValueError(f"the last layer has {inputs} outputs; it needs {GAINS}")
        return self

    @cached_property
    def _packed(self) -> tuple[Ints, Ints, Floats]:
        chosen = np.array([FEATURES.index(name) for name in self.features])
        sizes = np.array([len(chosen), *(len(layer.biases) for layer in self.layers)])
        rows = [np.c_[layer.biases, layer.weights].ravel() for layer in self.layers]
        return chosen, sizes, np.concatenate(rows)

    def set_gains(self, world: World, fleet: Fleet, maps: Maps, first: int, stop: int) -> None:
        apply_net(world, fleet, maps, *self._packed, np.zeros((2, MOST_UNITS)), first, stop)


def read_net(path: PathLike) -> CoefficientNet:
    """From a YAML or JSON file."""
    return read_yaml(path, CoefficientNet)
