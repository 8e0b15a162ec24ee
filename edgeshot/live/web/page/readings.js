// What a meter has read: as a graph, and now.
import { $, get, whenChanged } from "./device.js";

const [WIDTH, HEIGHT] = [300, 100]; // of the graph's own coordinates
const timeOf = (seconds) => new Date(1000 * seconds).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" });

async function drawGraph(unit) {
  const points = await (await get("api/graph")).json();
  $("chart").hidden = !points.length;
  if (!points.length) return;
  const [first, now] = [points[0][0], Math.max(Date.now() / 1000, points.at(-1)[0])];
  const [lowest, highest] = [Math.min, Math.max].map((pick) => pick(...points.map(([, value]) => value)));
  const across = (at) => ((WIDTH * (at - first)) / (now - first || 1)).toFixed(1);
  const down = (value) => (highest > lowest ? (HEIGHT * (highest - value)) / (highest - lowest) : HEIGHT / 2).toFixed(1);
  const steps = points.map(([at, value]) => `H${across(at)}V${down(value)}`); // a reading stands until the next
  $("line").setAttribute("d", `M0 ${down(points[0][1])}${steps.join("")}H${WIDTH}`);
  const texts = { highest: `${highest} ${unit ?? ""}`, lowest: highest > lowest ? lowest : "", earliest: timeOf(first) };
  for (const [id, text] of Object.entries(texts)) $(id).textContent = text;
}

export function showReadings({ model, reading, events }) {
  $("readings").hidden = model.job !== "meter";
  $("doubt").hidden = !reading?.problem;
  if ($("readings").hidden) return;
  $("why").textContent = reading?.problem ? `${reading.shown}: ${reading.problem}.` : "";
  const rate = reading?.rate === null || !reading ? "" : `Now ${reading.rate} ${reading.rate_unit ?? "an hour"}.`;
  $("flow").textContent = reading?.leak ? `${rate} It has not stopped for ${model.leak_hours} hours, so there may be a leak.` : rate;
  whenChanged("graph", [events[0]?.id, model.unit, Math.floor(Date.now() / 60000)], () => drawGraph(model.unit).catch(() => {}));
}
