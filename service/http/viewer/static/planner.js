// Routes between two clicks: the shortest and the one of least energy, side by side.

import * as THREE from "three";
import { newestOnly } from "./api.js";
import { Chart } from "./chart.js";
import { byId, element, swatch, tableRow } from "./dom.js";
import { Pin } from "./instruments.js";
import { format, formatDuration, formatLength, placeOf } from "./numbers.js";
import { addRibbons, removeRibbons } from "./ribbons.js";
import { ORDER } from "./stage.js";

// The first is wider, so that both show where they share the way.
const STYLES = [
  { colour: "#e05a00", pixels: 7 },
  { colour: "#0b62d6", pixels: 3.5 },
];
const FIGURES = {
  Length: (route) => formatLength(route.length_m),
  Climb: (route) => `${format(route.climb_m)} m`,
  Steepest: (route) => `${Math.round(100 * route.max_grade)}%`,
  Time: (route) => formatDuration(route.time_s),
  Energy: (route) => `${format(route.energy_kj)} kJ`,
  "Energy per km": (route) => `${format(route.energy_kj_per_km)} kJ/km`,
};
const PROFILES = { z_m: "Height (m)", speed_mps: "Speed (m/s)", energy_kj: "Energy used (kJ)" };
const LEAST_SAVING = 0.001;
const HINTS = ["Click the start.", "Click the goal.", "Click a new start, or press Escape."];

export class Planner {
  #stage;
  #ask = newestOnly("routes");
  #ends = [];
  #pins;
  #cursorPins;
  #ribbons = [];

  /** `pick(pixel)` gives the point of the map there, if any. */
  constructor(stage, pick) {
    this.#stage = stage;
    this.#pins = ["Start", "Goal"].map((name) => [new Pin(stage, name.toLowerCase()), name]);
    this.#cursorPins = STYLES.map((_, route) => new Pin(stage, `along-${route}`));
    stage.addEventListener("pick", ({ detail }) => {
      const point = pick(detail);
      if (point) this.#setEnds(this.#ends.length === 1 ? [...this.#ends, point] : [point]);
    });
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#setEnds([]));
    byId("vehicle").addEventListener("change", () => this.#setEnds(this.#ends));
    byId("planner-result").onpointerleave = () => this.#cursorPins.forEach((pin) => pin.show());
    byId("planner").hidden = false;
    this.#setEnds([]);
  }

  async #setEnds(ends) {
    this.#ends = ends;
    this.#pins.forEach(([pin, name], end) => pin.show(ends[end], name));
    this.#ask.forget();
    removeRibbons(this.#stage, this.#ribbons);
    byId("planner-result").replaceChildren();
    if (ends.length === 2) {
      byId("planner-hint").textContent = "Planning… The first route on a map takes longest.";
      const [start, goal] = ends.map(({ x, y }) => ({ x_m: x, y_m: y }));
      try {
        const answer = await this.#ask({ start, goal, vehicle: byId("vehicle").value });
        if (!answer) return;
        this.#show(answer);
      } catch (error) {
        byId("planner-result").replaceChildren(paragraph("problem", error.message));
      }
    }
    byId("planner-hint").textContent = HINTS[this.#ends.length];
  }

  #show({ routes, start, goal, warnings }) {
    const styled = routes.map((route, place) => ({ ...route, ...STYLES[place] }));
    const found = styled.filter((route) => route.status === "ok");
    this.#ribbons = found.map(({ line, colour, pixels }, place) =>
      addRibbons(this.#stage, line, () => ({ colour }), {
        pixels,
        order: ORDER.lines + place,
        ghost: true,
      }),
    );
    const reasons = new Set(routes.flatMap((route) => route.reason ?? []));
    const notes = new Set([...warnings, ...routes.flatMap((route) => route.notes ?? [])]);
    const [from, to] = [start, goal].map((point) => point.map((v) => Number(v.toPrecision(9))));
    byId("planner-result").replaceChildren(
      ...[...reasons].map((reason) => paragraph("problem", `No route: ${reason}`)),
      ...(found.length === 2 ? [paragraph("verdict", verdict(...found))] : []),
      ...(found.length ? [tableOf(found), ...this.#profiles(found)] : []),
      ...[...notes, `--from ${from}\n--to ${to}`].map((note) => paragraph("note", note)),
    );
  }

  #profiles(routes) {
    const distances = routes.map(({ profile }) => profile.distance_m.map((m) => m / 1000));
    const onPoint = (km) => {
      charts.forEach((chart) => chart.moveCursor(km));
      routes.forEach(({ line, label }, route) => {
        const place = placeOf(distances[route], km);
        this.#cursorPins[route].show(new THREE.Vector3().fromArray(line.points, 3 * place), label);
      });
    };
    const charts = Object.entries(PROFILES).map(([channel, title]) => {
      const lines = routes.map(({ profile, colour }, route) => ({
        xs: distances[route],
        ys: profile[channel],
        colour,
      }));
      return new Chart({ title, xUnit: "km", lines, onPoint });
    });
    return charts.map((chart) => chart.node);
  }
}

function paragraph(className, text) {
  return element("p", { className }, text);
}

function tableOf(routes) {
  return element(
    "table",
    {},
    tableRow("", routes.map(({ colour, label }) => [swatch(colour), label])),
    ...Object.entries(FIGURES).map(([name, read]) => tableRow(name, routes.map(read))),
  );
}

function verdict(shortest, thriftiest) {
  const saved = shortest.energy_kj - thriftiest.energy_kj;
  const share = saved / Math.abs(shortest.energy_kj);
  if (!(share > LEAST_SAVING)) return "Here nothing is saved by leaving the shortest route.";
  const detour = formatLength(Math.max(0, thriftiest.length_m - shortest.length_m));
  return `${detour} more saves ${format(saved)} kJ, or ${(100 * share).toFixed(1)}%.`;
}
