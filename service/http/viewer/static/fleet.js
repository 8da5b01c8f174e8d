// The entities of one moment, drawn as instances of a few bodies.

import * as THREE from "three";
import { BODIES, bodyOf, createBody } from "./bodies.js";
import { Colouring } from "./colouring.js";
import { placeOf } from "./numbers.js";
import { ORDER } from "./stage.js";

const FIRST_CAPACITY = 64;
const PICK_SLACK_PX = 14;
const LEAST_SIZE_M = 0.2;
// From afar bodies are enlarged to stay visible, and the fewer there are the more.
const LEAST_LENGTH_PX = { few: 16, many: 6 };
const FEW = 50;

export class Fleet {
  colouring = new Colouring();
  #stage;
  #entities;
  #moment = null;
  #bodies = []; // by entity
  #meshes = {};
  #angles = new THREE.Euler();
  #material = new THREE.MeshLambertMaterial({ vertexColors: true });

  /** `entities` is by id, and grows. */
  constructor(stage, entities) {
    this.#stage = stage;
    this.#entities = entities;
    stage.addEventListener("draw", () => this.#moment && this.#place());
  }

  show(moment) {
    this.#moment = moment;
    this.#stage.redraw();
  }

  /** The middle of an entity's body; null if it is not in the scene. */
  centreOf(id) {
    const row = placeOf(this.#moment.ids, id);
    return this.#moment.ids[row] === id ? this.#centre(row) : null;
  }

  /** The id of the entity at a pixel, or null. */
  pick(pixel) {
    let [best, bestShare] = [null, 1];
    this.#moment?.ids.forEach((id, row) => {
      const centre = this.#centre(row);
      const reach = this.#entities[id].length_m / 2 / this.#stage.metresPerPixel(centre);
      const gap = this.#stage.toScreen(centre)?.distanceTo(pixel);
      const share = gap / Math.max(reach, PICK_SLACK_PX);
      if (share < bestShare) [best, bestShare] = [id, share];
    });
    return best;
  }

  #centre(row) {
    const { centre_ahead_m, height_m } = this.#entities[this.#moment.ids[row]];
    const offset = new THREE.Vector3(centre_ahead_m, 0, height_m / 2);
    return offset.applyMatrix4(this.#pose(row, new THREE.Matrix4()));
  }

  /** ISO 8855 turns by heading, then pitch, then roll. */
  #pose(row, matrix) {
    const { points, heading_rad, pitch_rad, roll_rad } = this.#moment;
    this.#angles.set(roll_rad[row], pitch_rad[row], heading_rad[row], "ZYX");
    matrix.makeRotationFromEuler(this.#angles);
    return matrix.setPosition(points[3 * row], points[3 * row + 1], points[3 * row + 2]);
  }

  #place() {
    const moment = this.#moment;
    const leastPixels = LEAST_LENGTH_PX[this.#entities.length <= FEW ? "few" : "many"];
    const [matrix, colour] = [new THREE.Matrix4(), new THREE.Color()];
    const [middle, size] = [new THREE.Vector3(), new THREE.Vector3()];
    this.colouring.prepare(moment, this.#entities);
    for (const body of Object.keys(BODIES)) this.#empty(body, moment.ids.length);
    moment.ids.forEach((id, row) => {
      const entity = this.#entities[id];
      middle.set(entity.centre_ahead_m, 0, 0).applyMatrix4(this.#pose(row, matrix));
      size.set(entity.length_m, entity.width_m, entity.height_m);
      size.clampScalar(LEAST_SIZE_M, Infinity);
      const least = leastPixels * this.#stage.metresPerPixel(middle);
      size.multiplyScalar(Math.max(1, least / Math.max(size.x, size.y, size.z)));
      const mesh = this.#meshes[(this.#bodies[id] ??= bodyOf(entity))];
      mesh.setMatrixAt(mesh.count, matrix.scale(size).setPosition(middle));
      mesh.setColorAt(mesh.count++, this.colouring.paint(colour, moment, row, entity));
    });
  }

  /** Leaves a body's mesh without instances, and with room for `count`. */
  #empty(body, count) {
    let mesh = this.#meshes[body];
    if (!mesh || mesh.instanceMatrix.count < count) {
      mesh?.removeFromParent().dispose();
      const geometry = mesh?.geometry ?? createBody(body);
      mesh = new THREE.InstancedMesh(geometry, this.#material, Math.max(FIRST_CAPACITY, 2 * count));
      mesh.setColorAt(0, new THREE.Color());
      Object.assign(mesh, { renderOrder: ORDER.things, frustumCulled: false });
      this.#stage.scene.add((this.#meshes[body] = mesh));
    }
    mesh.count = 0;
    mesh.instanceMatrix.needsUpdate = mesh.instanceColor.needsUpdate = true;
  }
}
