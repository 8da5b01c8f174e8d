// The chosen vehicle: its pin, its route and track, its charts, and a camera that follows it.

import { newestOnly } from "./api.js";
import { Chart } from "./chart.js";
import { byId } from "./dom.js";
import { Pin } from "./instruments.js";
import { format } from "./numbers.js";
import { addRibbons, removeRibbons } from "./ribbons.js";
import { ORDER } from "./stage.js";

const [BLUE, ORANGE] = ["#0b62d6", "#d95800"];
const ANGLE = { factor: 180 / Math.PI, shows: [-1, 1] };
const CHARTS = [
  { title: "Speed (m/s)", channels: { speed_mps: "" }, shows: [0, 1], always: true },
  { title: "Energy used (kJ)", channels: { energy_kj: "" }, shows: [0, 1] },
  { title: "Height (m)", channels: { z_m: "" } },
  { title: "Attitude (°)", channels: { pitch_rad: "pitch", roll_rad: "roll" }, ...ANGLE },
  { title: "Steering (°)", channels: { steer_rad: "" }, ...ANGLE },
  { title: "Limits", channels: { tire_use: "tyres", load_transfer: "tipping" }, shows: [0, 1] },
];
const NAMES_OFFERED = 30;
const LIVE_REFRESH_MS = 1000;
const FOLLOW_LENGTHS = 12;

export class Inspector {
  #stage;
  #player;
  #fleet;
  #pin;
  #ask = newestOnly("track");
  #id = null;
  #charts = [];
  #ribbons = [];
  #loaded = { end: null, at: 0 };

  constructor(stage, player, fleet) {
    [this.#stage, this.#player, this.#fleet] = [stage, player, fleet];
    this.#pin = new Pin(stage, "chosen");
    stage.addEventListener("pick", ({ detail }) => this.#choose(fleet.pick(detail)));
    player.addEventListener("moment", () => this.#update());
    player.addEventListener("status", () => this.#refreshLive());
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#choose(null));
    byId("search").oninput = byId("search").onfocus = () => this.#offerNames();
    byId("search").onchange = () => this.#find(byId("search").value);
    byId("follow").onchange = () => this.#closeIn();
    byId("inspector").hidden = false;
  }

  get #entities() {
    return this.#player.frames.entities;
  }

  #matching(typed) {
    return this.#entities.filter(({ name }) => name.toLowerCase().includes(typed.toLowerCase()));
  }

  #offerNames() {
    const found = this.#matching(byId("search").value);
    const options = found.slice(0, NAMES_OFFERED).map(({ name }) => new Option("", name));
    byId("names").replaceChildren(...options);
  }

  /** Chooses by a name or a part of one, and goes to a time and a place where that vehicle is. */
  async #find(name) {
    const found = name ? this.#matching(name) : [];
    const id = this.#entities.indexOf(found.find((entity) => entity.name === name) ?? found[0]);
    if (id < 0) {
      this.#choose(null);
      byId("about").textContent = name && `No vehicle is named “${name}”.`;
      return;
    }
    byId("search").blur(); // so that the keys work the clock again
    const track = await this.#choose(id);
    if (!track?.times.length) return;
    const centre = this.#fleet.centreOf(id);
    if (!centre) this.#player.seek(track.times[0]);
    const [x, y, z] = track.driven.points;
    this.#stage.look({ target: centre ?? { x, y, z } });
  }

  async #choose(id) {
    const entity = this.#entities[id];
    this.#id = id;
    this.#ask.forget();
    this.#showTrack(null);
    byId("search").value = entity?.name ?? "";
    byId("about").textContent = entity ? describe(entity) : "";
    return entity && this.#loadTrack();
  }

  async #loadTrack() {
    this.#loaded = { end: this.#player.status.end, at: Infinity };
    const track = await this.#ask({ id: this.#id });
    this.#loaded.at = performance.now();
    if (track) this.#showTrack(track);
    return track;
  }

  #refreshLive() {
    const { end, at } = this.#loaded;
    const isDue = !this.#player.isLive || performance.now() - at > LIVE_REFRESH_MS;
    if (this.#id !== null && end !== this.#player.status.end && isDue) this.#loadTrack();
  }

  #showTrack(track) {
    removeRibbons(this.#stage, this.#ribbons);
    this.#charts = track ? CHARTS.flatMap((chart) => this.#createChart(chart, track)) : [];
    byId("charts").replaceChildren(...this.#charts.map((chart) => chart.node));
    if (track) {
      const draw = (lines, colour, pixels, order) =>
        addRibbons(this.#stage, lines, () => ({ colour }), { pixels, order, ghost: true });
      this.#ribbons.push(
        draw(track.planned, "#ffffff", 5, ORDER.chosenLines),
        draw(track.driven, BLUE, 2.5, ORDER.chosenLines + 0.5),
      );
    }
    this.#update();
  }

  /** What the vehicle's plant does not model is left out, and so is what stays at zero. */
  #createChart({ title, channels, shows, always, factor = 1 }, track) {
    const lines = Object.entries(channels)
      .map(([channel, name], place) => ({
        name,
        xs: track.times,
        ys: track.channels[channel].map((value) => value * factor),
        colour: [BLUE, ORANGE][place],
      }))
      .filter(({ ys }) => ys.some((value) => value || (always && value === 0)));
    const onPoint = (time, event) => event.buttons && this.#player.seek(time);
    return lines.length ? [new Chart({ title, xUnit: "s", lines, shows, onPoint })] : [];
  }

  #update() {
    const centre = this.#id === null ? null : this.#fleet.centreOf(this.#id);
    this.#pin.show(centre, this.#entities[this.#id]?.name);
    for (const chart of this.#charts) chart.moveCursor(this.#player.time);
    this.#stage.following = byId("follow").checked && centre !== null;
    if (this.#stage.following) this.#stage.look({ target: centre });
  }

  #closeIn() {
    this.#update();
    if (!this.#stage.following) return;
    const { length_m, height_m } = this.#entities[this.#id];
    const near = FOLLOW_LENGTHS * Math.max(length_m, height_m);
    this.#stage.look({ distance: Math.min(this.#stage.distance, near) });
  }
}

function describe({ kind, plant, length_m, width_m }) {
  return `${kind} · ${plant} · ${format(length_m)} × ${format(width_m)} m`;
}
