// The lanes, and the traffic lights at their ends.

import * as THREE from "three";
import { addRibbons } from "./ribbons.js";
import { ORDER } from "./stage.js";

const BAR_LENGTH_M = 0.8;
const BAR_HEIGHT_M = 0.25;
const LEAST_BAR_PX = 3;

export function addRoads(stage, roads) {
  const styles = Object.entries(roads.colours);
  const styleOf = (lane) => {
    const [name, colour] = styles[roads.styles[lane]];
    return { colour, width: roads.widths[lane], marked: name === "road" };
  };
  return addRibbons(stage, roads, styleOf, { pixels: 1.3, order: ORDER.roads });
}

export class Lights {
  #stage;
  #bars;
  #colours;

  constructor(stage, bars) {
    this.#stage = stage;
    this.#bars = bars;
    this.#colours = bars.colours.map((colour) => new THREE.Color(colour));
    const box = new THREE.BoxGeometry().translate(0.5, 0, 0.5);
    this.mesh = new THREE.InstancedMesh(box, new THREE.MeshBasicMaterial(), bars.widths.length);
    Object.assign(this.mesh, { renderOrder: ORDER.things, frustumCulled: false });
    this.show(new Uint8Array(bars.widths.length));
    stage.scene.add(this.mesh);
    stage.addEventListener("draw", () => this.#resize());
  }

  /** For each bar, its place among the colours. */
  show(lights) {
    lights.forEach((light, bar) => this.mesh.setColorAt(bar, this.#colours[light]));
    this.mesh.instanceColor.needsUpdate = true;
  }

  #resize() {
    const { centres, headings, widths } = this.#bars;
    const [centre, size, matrix] = [new THREE.Vector3(), new THREE.Vector3(), new THREE.Matrix4()];
    widths.forEach((width, bar) => {
      const least = LEAST_BAR_PX * this.#stage.metresPerPixel(centre.fromArray(centres, 3 * bar));
      size.set(Math.max(BAR_LENGTH_M, least), Math.max(0.9 * width, least), BAR_HEIGHT_M);
      matrix.makeRotationZ(headings[bar]).scale(size).setPosition(centre);
      this.mesh.setMatrixAt(bar, matrix);
    });
    this.mesh.instanceMatrix.needsUpdate = true;
  }
}
