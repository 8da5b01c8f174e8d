// Routes between two clicks: the shortest and the best by the objective, side by side.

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
const SAVINGS = {
  energy: ["energy_kj", (kj) => `${format(kj)} kJ`],
  time: ["time_s", formatDuration],
  climb: ["climb_m", (metres) => `${format(metres)} m of climb`],
};
const TRIP_KEY = `trip${location.hash}`; // by the token, as a port may come to show another map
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
    const kept = JSON.parse(sessionStorage.getItem(TRIP_KEY));
    if (kept && kept.vehicle !== byId("vehicle").value) {
      byId("vehicle").value = kept.vehicle;
      byId("vehicle").dispatchEvent(new Event("change"));
    }
    this.#setEnds((kept?.ends ?? []).map(({ x, y, z }) => new THREE.Vector3(x, y, z)));
  }

  async #setEnds(ends) {
    this.#ends = ends;
    sessionStorage.setItem(TRIP_KEY, JSON.stringify({ ends, vehicle: byId("vehicle").value }));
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

  #show({ routes, warnings }) {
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
    byId("planner-result").replaceChildren(
      ...[...reasons].map((reason) => paragraph("problem", `No route: ${reason}`)),
      ...(found.length === 2 ? [paragraph("verdict", verdict(...found))] : []),
      ...(found.length ? [tableOf(found), ...this.#profiles(found)] : []),
      ...[...notes].map((note) => paragraph("note", note)),
      ...routes.flatMap(({ label, command }) => [
        paragraph("note", `${label}:`),
        paragraph("note command", command),
      ]),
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

export function verdict(shortest, best) {
  const [figure, inWords] = SAVINGS[best.objective];
  const saved = shortest[figure] - best[figure];
  const share = saved / Math.abs(shortest[figure]);
  if (!(share > LEAST_SAVING)) return "Here nothing is saved by leaving the shortest route.";
  const saving = `${inWords(saved)}, or ${(100 * share).toFixed(1)}%`;
  const detour = best.length_m - shortest.length_m;
  // Off road, shaping can leave the shortest route the longer by a little.
  if (detour < 0) return `It saves ${saving}, and is ${formatLength(-detour)} shorter too.`;
  return `${formatLength(detour)} more saves ${saving}.`;
}
