// The box that the user draws around a thing, to teach it.
import { $, place } from "./device.js";
import { pointOf } from "./marks.js";

const SMALLEST = 0.03; // of the picture; anything thinner is a tap

let box = null;
let isWanted = false;

export const thingBox = () => (isWanted ? box : null);
export function setThingBox(edges) {
  box = edges;
  $("thing").hidden = !thingBox();
  if (box) place($("thing"), box);
}

$("stage").addEventListener("pointerdown", (down) => {
  if (!isWanted || $("marking").open) return;
  const [x0, y0] = pointOf(down);
  $("stage").setPointerCapture(down.pointerId);
  $("stage").onpointermove = (move) => {
    const [x, y] = pointOf(move);
    const size = [Math.abs(x - x0), Math.abs(y - y0)];
    if (Math.min(...size) >= SMALLEST) setThingBox([Math.min(x0, x), Math.min(y0, y), ...size]);
  };
});

export function showThing(job) {
  isWanted = job === "thing";
  $("frame").classList.toggle("drawing", isWanted);
  setThingBox(box);
}
