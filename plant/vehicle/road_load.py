"""A coast-down's coefficients, in the units in which the EPA lists them."""

from navcore.knobs import Settings, knob
from plant.constants import AIR_DENSITY_KGPM3, GRAVITY_MPS2

KG_PER_LB = 0.45359237
N_PER_LBF = 4.4482216152605
MPS_PER_MPH = 0.44704


class RoadLoad(Settings):
    """The force A + B v + C v² that slows the vehicle in neutral: the EPA's target coefficients."""

    a_lbf: float = knob(..., "lbf", "A.", gt=0, le=1e4)
    b_lbf_per_mph: float = knob(..., "lbf/mph", "B.", ge=-5, le=100)
    c_lbf_per_mph2: float = knob(..., "lbf/mph²", "C, at the default air density.", ge=0, le=2)
    test_weight_lb: float | None = knob(
        None, "lb", "The equivalent test weight, in place of curb_mass_kg.", ge=2, le=4e5
    )

    def resistances(self, mass_kg: float, frontal_area_m2: float) -> dict[str, float]:
        """The keys of a vehicle of this mass and size that give the same force."""
        drag_n_per_mps2 = self.c_lbf_per_mph2 * N_PER_LBF / MPS_PER_MPH**2
        return {
            "rolling_coefficient": self.a_lbf * N_PER_LBF / (mass_kg * GRAVITY_MPS2),
            "rolling_n_per_mps": self.b_lbf_per_mph * N_PER_LBF / MPS_PER_MPH,
            "drag_coefficient": 2 * drag_n_per_mps2 / (AIR_DENSITY_KGPM3 * frontal_area_m2),
        }
