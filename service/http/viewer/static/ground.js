// The terrain. The server makes its mesh anew, finest around the camera's target, as that moves.

import * as THREE from "three";
import { newestOnly } from "./api.js";
import { showLegend } from "./instruments.js";
import { roundUp } from "./numbers.js";
import { ORDER } from "./stage.js";

const FOCUS_SHARE = 0.5; // of the camera's distance: the radius of the finest part
const REFOCUS_ZOOM = 1.8;
const GRID_PX = 60;
const MOST_GRID_M = 50;
const CONTOURS_IN_VIEW = 90; // the camera's distance over the contours' interval

const VERTEX_SHADER = `
  varying vec2 vUv;
  varying vec3 vPosition;
  void main() {
    vUv = uv;
    vPosition = position;
    vec4 seen = modelViewMatrix * vec4(position, 1.0);
    // Pushed back along the line of sight, so that a thinned mesh buries nothing that lies on it.
    seen.xyz *= 1.015 + 0.4 / length(seen.xyz);
    gl_Position = projectionMatrix * seen;
  }`;

const FRAGMENT_SHADER = `
  uniform sampler2D relief;
  uniform float contour;
  uniform float grid;
  varying vec2 vUv;
  varying vec3 vPosition;

  // 1 where the value is whole; it fades where such lines crowd, and on a level.
  float line(float value) {
    float perPixel = fwidth(value);
    float pixels = abs(fract(value + 0.5) - 0.5) / max(perPixel, 1e-6);
    return step(1e-4, perPixel) * max(0.0, 1.0 - pixels) * (1.0 - smoothstep(0.08, 0.3, perPixel));
  }

  void main() {
    float dark = 0.2 * line(vPosition.z / contour);
    if (grid > 0.0) dark += 0.07 * max(line(vPosition.x / grid), line(vPosition.y / grid));
    vec4 colour = texture2D(relief, vUv);
    if (colour.a < 0.5) discard; // a void
    gl_FragColor = vec4(colour.rgb * (1.0 - dark), 1.0);
  }`;

export class Ground {
  #uniforms = { relief: { value: null }, contour: { value: 1 }, grid: { value: 0 } };
  mesh = new THREE.Mesh(
    new THREE.BufferGeometry(),
    new THREE.ShaderMaterial({
      uniforms: this.#uniforms,
      vertexShader: VERTEX_SHADER,
      fragmentShader: FRAGMENT_SHADER,
      side: THREE.DoubleSide,
    }),
  );
  #stage;
  #ask = newestOnly("ground");
  #look = {};
  #focus = null;
  #loading = 0;

  constructor(stage) {
    this.#stage = stage;
    this.mesh.renderOrder = ORDER.ground;
    stage.scene.add(this.mesh);
    stage.addEventListener("rest", () => this.#isOutOfFocus() && this.load());
    stage.addEventListener("draw", () => this.#beforeDrawing());
  }

  /** `look` has the `overlay` and the `vehicle` that it is for. */
  async load(look = this.#look) {
    const { target, distance } = this.#stage;
    this.#look = look;
    this.#focus = { centre: target.clone(), radius: FOCUS_SHARE * distance };
    const centre = { x_m: target.x, y_m: target.y };
    const request = { ...look, centre, radius_m: this.#focus.radius };
    this.#loading++;
    const answer = await this.#ask(request).finally(() => this.#loading--);
    if (!answer) return;
    this.mesh.geometry.dispose();
    this.mesh.geometry = createGeometry(answer.mesh);
    this.#uniforms.relief.value?.dispose();
    this.#uniforms.relief.value = createTexture(answer.texture);
    showLegend("ground", answer.texture.legend);
    this.#stage.redraw();
    if (this.#isOutOfFocus()) this.load();
  }

  pick(pixel) {
    return this.#stage.rayThrough(pixel).intersectObject(this.mesh)[0]?.point;
  }

  #beforeDrawing() {
    const { distance, target, following } = this.#stage;
    const grid = roundUp(GRID_PX * this.#stage.metresPerPixel(target));
    this.#uniforms.contour.value = roundUp(distance / CONTOURS_IN_VIEW);
    this.#uniforms.grid.value = grid > MOST_GRID_M ? 0 : grid;
    if (following && this.#isOutOfFocus()) this.load(); // a following camera never rests
  }

  #isOutOfFocus() {
    if (!this.#focus || this.#loading) return false;
    const { centre, radius } = this.#focus;
    const zoom = (FOCUS_SHARE * this.#stage.distance) / radius;
    const moved = centre.distanceTo(this.#stage.target);
    return moved > radius || Math.max(zoom, 1 / zoom) > REFOCUS_ZOOM;
  }
}

function createGeometry({ points, u, v }) {
  const cols = u.length;
  const uvs = new Float32Array(2 * cols * v.length);
  const corners = [];
  for (let row = 0, vertex = 0; row < v.length; row++) {
    for (let col = 0; col < cols; col++, vertex++) {
      uvs[2 * vertex] = u[col];
      uvs[2 * vertex + 1] = v[row];
      const [left, above, across] = [vertex - 1, vertex - cols, vertex - cols - 1];
      if (row && col) corners.push(left, vertex, above, above, across, left);
    }
  }
  return new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(points, 3))
    .setAttribute("uv", new THREE.BufferAttribute(uvs, 2))
    .setIndex(corners);
}

function createTexture({ pixels, width, height }) {
  return Object.assign(new THREE.DataTexture(pixels, width, height), {
    magFilter: THREE.LinearFilter,
    minFilter: THREE.LinearFilter,
    needsUpdate: true,
  });
}
