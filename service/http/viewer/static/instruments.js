// What lies over the scene: the camera's buttons, the scale bar, legends and pins.

import { byId, element, swatch } from "./dom.js";
import { format, formatLength, roundUp } from "./numbers.js";

const LEAST_SCALE_PX = 50;
const legends = new Map();

export function addCameraButtons(stage, scene) {
  let fits = 0;
  byId("fit").onclick = () => stage.fit(fits++ % 2 ? scene.whole : scene.action);
  byId("top").onclick = () => stage.toggleOverhead();
  byId("north").onclick = () => stage.look({ turn: 0 });
  stage.addEventListener("draw", () => {
    byId("north").firstChild.style.rotate = `${stage.angles.turn}rad`;
    const perPixel = stage.metresPerPixel(stage.target);
    const length = roundUp(LEAST_SCALE_PX * perPixel);
    byId("scale").textContent = formatLength(length);
    byId("scale").style.width = `${length / perPixel}px`;
  });
}

/** A ramp of `colours` from `low` to `high`, or else one colour for each of `names`. */
export function showLegend(key, { label, colours, low, high, names }) {
  if (!legends.has(key)) {
    legends.set(key, byId("legends").appendChild(element("div", { className: "legend" })));
  }
  if (low === undefined) {
    const rows = (names ?? [label]).map((name, i) => element("p", {}, swatch(colours[i]), name));
    legends.get(key).replaceChildren(...rows);
    return;
  }
  const background = `linear-gradient(to right, ${colours.join()})`;
  const ends = [low, high].map((value) => element("span", {}, format(value)));
  legends.get(key).replaceChildren(
    label,
    element("div", { className: "ramp", style: { background } }),
    element("div", { className: "ends" }, ...ends),
  );
}

/** A label that stays over a point of the scene. */
export class Pin {
  #stage;
  #point = null;
  #label = element("span");
  #node = element("div", { className: "pin", hidden: true }, this.#label);

  constructor(stage, id) {
    this.#stage = stage;
    this.#node.id = id;
    byId("pins").append(this.#node);
    stage.addEventListener("draw", () => this.#place());
  }

  /** Without a point, it is hidden. */
  show(point = null, text = "") {
    this.#point = point;
    this.#label.textContent = text;
    this.#place();
  }

  #place() {
    const pixel = this.#point && this.#stage.toScreen(this.#point);
    this.#node.hidden = !pixel;
    if (pixel) this.#node.style.translate = `${pixel.x}px ${pixel.y}px`;
  }
}
