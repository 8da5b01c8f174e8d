"""A tyre from a `.tir` file, and its steady forces."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from navcore.arrays import Floats
from navcore.errors import InputError
from navcore.io.output.files import PathLike
from navcore.kernels.jit import kernel
from navcore.limits import Limit
from plant.tyres.coefficients import find_fault, folded
from plant.tyres.magic_formula import (
    MagicFormula,
    camber_stiffness_n,
    cornering_stiffness_n,
    induced_y,
    pure_x,
    pure_y,
    slip_stiffness_n,
    trail_share,
    weight_x,
    weight_y,
)
from plant.tyres.tir import read_tir

MAX_POINTS = Limit("tyre_points", 20_000_000, "points for a tyre")
POINT_COLUMNS = ("Fz_N", "kappa", "alpha_rad")
FORCE_COLUMNS = ("Fx0_N", "Fy0_N", "Fx_N", "Fy_N")
MAX_OVERLOAD = 50.0
MAX_KAPPA = 1e3
_OFFSETS = "phx1 phx2 pvx1 pvx2 rhx1 phy1 phy2 pvy1 pvy2 pey3 rby3 rhy1 rhy2 rvy1 rvy2"


class Tyre:
    """A Magic Formula tyre, from coefficients by their `.tir` names."""

    def __init__(self, coefficients: Mapping[str, float]) -> None:
        if fault := find_fault(coefficients):
            raise InputError("tyre coefficient {} {}".format(*fault))
        self.coefficients = dict(coefficients)
        self.formula = MagicFormula.zeros(1).view(np.recarray)[0]
        for name, value in folded(coefficients).items():
            self.formula[name] = value

    @classmethod
    def read(cls, path: PathLike) -> "Tyre":
        return cls(read_tir(path))

    def forces(
        self, load_n: ArrayLike, kappa: ArrayLike, alpha_rad: ArrayLike
    ) -> dict[str, Floats]:
        """`Fx0_N` and `Fy0_N` in pure slip and `Fx_N` and `Fy_N` combined, in the file's signs.

        A load of 0 or less is a lifted wheel, and gives no force.
        """
        columns = np.broadcast_arrays(*(np.asarray(a, float) for a in (load_n, kappa, alpha_rad)))
        MAX_POINTS.check(columns[0].size, "tyre")
        points = np.column_stack([column.ravel() for column in columns])
        bounds = (MAX_OVERLOAD * self.formula.nominal_n, MAX_KAPPA, math.pi / 2)
        remedies = ("it is in newtons", "it is a ratio", "it is in radians, within ±π/2")
        for name, values, bound, remedy in zip(
            POINT_COLUMNS, points.T, bounds, remedies, strict=True
        ):
            for row in np.flatnonzero(~(np.abs(values) <= bound))[:1]:
                raise InputError(f"point {row + 1}: {name} is {values[row]:g}; {remedy}")
        forces = np.zeros((len(FORCE_COLUMNS), len(points)))
        _evaluate(self.formula, points, forces)
        return {
            name: row.reshape(columns[0].shape)
            for name, row in zip(FORCE_COLUMNS, forces, strict=True)
        }

    def stiffnesses(self, load_n: float) -> tuple[float, float]:
        """The slip and the cornering stiffness, over the load."""
        along, across = slip_stiffness_n, cornering_stiffness_n
        return abs(along(self.formula, load_n)) / load_n, abs(across(self.formula, load_n)) / load_n

    def camber_stiffness(self, load_n: float) -> float:
        """Side force over load, for each radian of lean; 0 if the file has no such terms."""
        return abs(camber_stiffness_n(self.formula, load_n)) / load_n

    def trail_radii(self, load_n: float) -> float:
        """The pneumatic trail at small slip, over the radius; 0 if the file has no such terms."""
        return trail_share(self.formula, load_n, 0.0) if self.formula.qbz1 else 0.0

    def mounted(self, load_n: float) -> MagicFormula:
        """The tyre as a plant uses it: with a peak friction of 1 at this load, so that the ground
        sets the grip, and without the offsets that left and right tyres cancel."""
        tyre = self.formula.copy()
        for name in _OFFSETS.split():
            tyre[name] = 0.0
        excess = load_n / tyre.nominal_n - 1
        friction = (abs(tyre.pdx1 + tyre.pdx2 * excess) + abs(tyre.pdy1 + tyre.pdy2 * excess)) / 2
        for name in ("pdx1", "pdx2", "pdy1", "pdy2"):
            tyre[name] /= friction
        return tyre


@kernel
def _evaluate(tyre: MagicFormula, points: Floats, forces: Floats) -> None:
    for i in range(len(points)):
        load_n, kappa, tan_alpha = points[i, 0], points[i, 1], math.tan(points[i, 2])
        if load_n > 0.0:
            along_n = pure_x(tyre, load_n, kappa, 1.0)
            across_n = pure_y(tyre, load_n, tan_alpha, 1.0)
            forces[0, i], forces[1, i] = along_n, across_n
            forces[2, i] = along_n * weight_x(tyre, load_n, kappa, tan_alpha)
            forces[3, i] = across_n * weight_y(tyre, load_n, kappa, tan_alpha)
            forces[3, i] += induced_y(tyre, load_n, kappa, tan_alpha)
