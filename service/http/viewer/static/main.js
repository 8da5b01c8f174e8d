// Builds the page for what the server shows: a map, a recording or a live episode.

import { ask } from "./api.js";
import { COLOURINGS } from "./colouring.js";
import { byId, element, fillSelect, say } from "./dom.js";
import { Fleet } from "./fleet.js";
import { Ground } from "./ground.js";
import { Inspector } from "./inspector.js";
import { addCameraButtons } from "./instruments.js";
import { Planner } from "./planner.js";
import { Player } from "./player.js";
import { addRibbons, pickOnLines } from "./ribbons.js";
import { Lights, addRoads } from "./roads.js";
import { Stage } from "./stage.js";
import { addTransport } from "./transport.js";

const ROAD_PICK_PX = 40;
const MOST_ROUTES_SHOWN = 200; // more of them would hide the ground

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  say(event.reason.message);
});
addEventListener("hashchange", () => location.reload()); // a restarted server has a new token

start();

async function start() {
  const scene = await ask("scene");
  const isMap = scene.kind === "map";
  document.title = `${scene.title} – navsim`;
  byId("title").textContent = scene.title;
  byId("transport").hidden = isMap;
  byId("vehicle-row").hidden = !isMap;
  fillSelect(byId("vehicle"), scene.vehicles.map((name) => [name, name]));

  const stage = new Stage(scene.whole);
  stage.fit(scene.action);
  addCameraButtons(stage, scene);
  const ground = scene.hasGround ? await addGround(stage, scene, isMap) : null;
  addLines(stage, scene);
  const onRoad = (pixel) => scene.roads && pickOnLines(stage, scene.roads, pixel, ROAD_PICK_PX);
  stage.pickOnMap = (pixel) => ground?.pick(pixel) ?? onRoad(pixel);
  say("");
  if (isMap) {
    new Planner(stage, (pixel) => onRoad(pixel) ?? ground?.pick(pixel));
    byId("subtitle").textContent = scene.roads ? "road map" : "terrain";
  } else {
    await addEpisode(stage, scene);
  }
  document.body.dataset.ready = "";
}

async function addGround(stage, scene, isMap) {
  const ground = new Ground(stage);
  const [overlay, vehicle] = [byId("overlay"), byId("vehicle")];
  const load = () => {
    byId("vehicle-row").hidden = !isMap && !overlay.value;
    return ground.load({ overlay: overlay.value || null, vehicle: vehicle.value });
  };
  fillSelect(overlay, [["", "Height"], ...Object.entries(scene.overlays)]);
  overlay.onchange = vehicle.onchange = load;
  byId("overlay-row").hidden = false;
  await load();
  addSwitch(stage, "Terrain", ground.mesh);
  return ground;
}

function addLines(stage, { roads, routes, obstacles }) {
  const draw = (lines, colour, pixels) => addRibbons(stage, lines, () => ({ colour }), { pixels });
  if (roads) addSwitch(stage, "Roads", addRoads(stage, roads));
  if (obstacles.counts.length) addSwitch(stage, "Obstacles", draw(obstacles, "#b3261e", 3));
  if (routes.counts.length) {
    const mesh = draw(routes, "#4d6f9c", 1.3);
    mesh.visible = routes.counts.length <= MOST_ROUTES_SHOWN;
    addSwitch(stage, "Routes", mesh);
  }
}

async function addEpisode(stage, scene) {
  const player = new Player();
  const fleet = new Fleet(stage, player.frames.entities);
  const lights = scene.lights && new Lights(stage, scene.lights);
  if (lights) addSwitch(stage, "Signals", lights.mesh);
  player.addEventListener("moment", () => {
    lights?.show(player.moment.lights);
    fleet.show(player.moment);
    // A recording's box holds all its frames, but a live episode's only those before it was opened.
    const { points } = player.moment;
    if (player.status.state !== "recorded" && points.length) scene.action = boxOf(points);
  });
  await player.start();
  addTransport(player, scene.kind);
  new Inspector(stage, player, fleet);

  fillSelect(byId("colouring"), COLOURINGS);
  byId("colouring-row").hidden = false;
  byId("colouring").onchange = ({ target }) => {
    fleet.colouring.by = target.value;
    stage.redraw();
  };
}

/** The lowest and the highest corner, of points that are given as x, y, z, x, y, z... */
function boxOf(points) {
  const [low, high] = [Infinity, -Infinity].map((far) => [far, far, far]);
  points.forEach((value, place) => {
    const axis = place % 3;
    if (value < low[axis]) low[axis] = value;
    if (value > high[axis]) high[axis] = value;
  });
  return [low, high];
}

function addSwitch(stage, name, object) {
  const onchange = ({ target }) => {
    object.visible = target.checked;
    stage.redraw();
  };
  const box = element("input", { type: "checkbox", checked: object.visible, onchange });
  byId("switches").append(element("label", {}, box, ` ${name}`));
}
