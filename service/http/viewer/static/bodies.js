// Simple bodies within a unit box: x forward and y to the left about its middle, z up from 0.

import * as THREE from "three";

const [PAINT, GLASS, TYRE] = [1, 0.3, 0.12]; // shares of the entity's colour
const WHEEL_SIDES = 6;
const LEAST_CAR_WIDTH_M = 1.2;
const LEAST_CAR_LENGTH_M = 1.6;
const LEAST_LORRY_LENGTH_M = 6.5;
// OpenSCENARIO's categories of objects that may be as large as a car.
const NOT_VEHICLES = new Set(
  `animal barrier building crosswalk gantry miscobject none obstacle parkingspace patch railing
  roadmark soundbarrier trafficisland tree vegetation wind`.split(/\s+/),
);

export const BODIES = {
  car: () => [
    block([-0.5, 0.5], 0.96, [0.18, 0.6], PAINT),
    block([-0.38, 0.2], 0.86, [0.6, 0.94], GLASS),
    block([-0.38, 0.14], 0.86, [0.94, 1], PAINT),
    ...wheels([-0.3, 0.31], 0.085, 0.24),
  ],
  lorry: () => [
    block([-0.5, 0.5], 0.97, [0.12, 0.5], PAINT),
    block([-0.5, 0.36], 0.97, [0.5, 1], PAINT),
    block([0.36, 0.49], 0.94, [0.5, 0.86], GLASS),
    ...wheels([-0.3, 0.34], 0.05, 0.15),
  ],
  plain: () => [block([-0.5, 0.5], 1, [0, 1], PAINT)],
};

export function bodyOf({ kind, length_m, width_m }) {
  const isSmall = width_m < LEAST_CAR_WIDTH_M && length_m < LEAST_CAR_LENGTH_M;
  if (NOT_VEHICLES.has(kind.toLowerCase()) || isSmall) return "plain";
  return length_m < LEAST_LORRY_LENGTH_M ? "car" : "lorry";
}

export function createBody(name) {
  const parts = BODIES[name]();
  const geometry = new THREE.BufferGeometry();
  for (const key of ["position", "normal", "color"]) {
    const values = parts.flatMap((part) => [...part.getAttribute(key).array]);
    geometry.setAttribute(key, new THREE.Float32BufferAttribute(values, 3));
  }
  return geometry;
}

function block([back, front], width, [bottom, top], shade) {
  const box = new THREE.BoxGeometry(front - back, width, top - bottom);
  return shaded(box.translate((back + front) / 2, 0, (bottom + top) / 2), shade);
}

/** One roller through the body stands for both wheels of an axle. */
function wheels(axles, halfLength, halfHeight) {
  return axles.map((x) => {
    const roller = new THREE.CylinderGeometry(1, 1, 1, WHEEL_SIDES);
    return shaded(roller.scale(halfLength, 1, halfHeight).translate(x, 0, halfHeight), TYRE);
  });
}

function shaded(part, shade) {
  const geometry = part.toNonIndexed();
  const shades = new Float32Array(geometry.getAttribute("position").array.length).fill(shade);
  return geometry.setAttribute("color", new THREE.BufferAttribute(shades, 3));
}
