// Where it looks: a crop or named regions, in fractions of the picture; and the zoom.
import { $, act, has, place, say, whenChanged } from "./device.js";

const WHOLE = [0, 0, 1, 1];
const SMALLEST = 0.01;
const SMALLEST_DRAWN = 0.04; // of the view; anything thinner is a swipe
const fields = ["x", "y", "w", "h"].map((name) => $("crop").elements[name]);
const nameField = $("crop").elements.region;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

let saved = []; // each box is { name, edges }
let boxes = [];
let chosen = null;
let isMeter = false;
let states = new Map(); // each region's label

function inside([x, y, width, height]) {
  const rounded = (share) => +(share || 0).toFixed(3);
  [x, y] = [x, y].map((start) => clamp(rounded(start), 0, 1 - SMALLEST));
  return [x, y, clamp(rounded(width), SMALLEST, 1 - x), clamp(rounded(height), SMALLEST, 1 - y)];
}

function draw() {
  const elements = (isMeter ? [] : boxes).map((box) => {
    const element = Object.assign(document.createElement("div"), { box, className: box === chosen ? "box chosen" : "box" });
    const caption = [box.name, states.get(box.name)].filter(Boolean).join("\n");
    if (caption) element.append(Object.assign(document.createElement("bdi"), { textContent: caption }));
    element.classList.toggle("seeing", states.has(box.name));
    element.append(...["move", "resize"].map((className) => Object.assign(document.createElement("i"), { box, className })));
    return place(element, box.edges);
  });
  $("marks").replaceChildren(...elements);
  $("save").textContent = boxes.some((box) => box.name) || boxes.length > 1 ? "Save the regions" : "Save the crop";
}

function choose(box) {
  chosen = box ?? null;
  (chosen?.edges ?? WHOLE).forEach((share, index) => (fields[index].value = +(100 * share).toFixed(2)));
  nameField.value = chosen?.name ?? "";
  draw();
}

function revert() {
  boxes = structuredClone(saved);
  choose(boxes[0]);
}

function added() {
  boxes.push({ name: "", edges: [0.35, 0.35, 0.3, 0.3] });
  return boxes.at(-1);
}

// The boxes on show are the ones that count, so teaching saves them first. Gives whether all is well.
let saving = Promise.resolve();
export const saveBoxes = () => (saving = saving.then(save));

async function save() {
  if (isMeter || JSON.stringify(boxes) === JSON.stringify(saved)) return true;
  const areRegions = boxes.length > 1 || boxes[0]?.name;
  if (areRegions && !boxes.every((box) => box.name)) return say("Give each box a name.", true);
  const { ok } = await (areRegions
    ? act("regions", { regions: boxes.map((box) => [box.name, box.edges]) }, "Move the box")
    : act("crop", { crop: boxes[0]?.edges ?? null }, "Move the crop"));
  if (ok) saved = structuredClone(boxes);
  showRegionNames();
  return ok;
}

function showRegionNames() {
  const names = saved.map((box) => box.name).filter(Boolean);
  whenChanged("regions", names, () => $("region").replaceChildren(...names.map((name) => new Option(`In ${name}`, name))));
  $("region").hidden = names.length < 2;
}

export function pointOf(event) {
  const { left, top, width, height } = $("picture").getBoundingClientRect();
  return [clamp((event.clientX - left) / width, 0, 1), clamp((event.clientY - top) / height, 0, 1)];
}

const isZoomedNow = () => $("zoom").valueAsNumber > 1;
$("stage").addEventListener("pointerdown", (down) => {
  const [x0, y0] = pointOf(down);
  const { box: grabbed, className, tagName } = down.target;
  const pans = isZoomedNow() && down.pointerType === "touch" && tagName !== "I"; // unless it is on a handle
  if (!$("marking").open || isMeter || pans) return;
  if (grabbed) choose(grabbed);
  const [left, top, width, height] = grabbed?.edges ?? WHOLE;
  $("stage").setPointerCapture(down.pointerId);
  $("stage").onpointermove = (move) => {
    const [x, y] = pointOf(move);
    if (!grabbed && Math.min(Math.abs(x - x0), Math.abs(y - y0)) * $("zoom").valueAsNumber < SMALLEST_DRAWN) return;
    const box = grabbed ?? chosen ?? added();
    if (!grabbed) box.edges = inside([Math.min(x0, x), Math.min(y0, y), Math.abs(x - x0), Math.abs(y - y0)]);
    else if (className === "resize") box.edges = inside([left, top, width + x - x0, height + y - y0]);
    else box.edges = inside([Math.min(left + x - x0, 1 - width), Math.min(top + y - y0, 1 - height), width, height]);
    choose(box);
  };
});
$("stage").onlostpointercapture = () => ($("stage").onpointermove = null);

$("zoom").oninput = () => {
  const view = $("window");
  const middle = [(view.scrollLeft + view.clientWidth / 2) / view.scrollWidth, (view.scrollTop + view.clientHeight / 2) / view.scrollHeight];
  $("stage").style.width = `${100 * $("zoom").valueAsNumber}%`;
  $("frame").classList.toggle("zoomed", isZoomedNow());
  view.scrollTo(middle[0] * view.scrollWidth - view.clientWidth / 2, middle[1] * view.scrollHeight - view.clientHeight / 2);
};
$("marking").ontoggle = async () => {
  $("frame").classList.toggle("marking", $("marking").open);
  if ($("marking").open) return scrollTo(0, 0);
  $("zoom").value = 1;
  $("zoom").oninput();
  if (!(await saveBoxes())) revert();
};
$("crop").oninput = () => {
  chosen ??= added();
  Object.assign(chosen, { name: nameField.value.trim(), edges: inside(fields.map((field) => field.valueAsNumber / 100)) });
  draw();
};
$("another").onclick = () => choose(added());
$("whole").onclick = () => {
  boxes = boxes.filter((box) => box !== chosen);
  choose(boxes.at(-1));
};
$("crop").onsubmit = (event) => {
  event.preventDefault();
  saveBoxes();
};

export function showMarks(model, kind, seeing) {
  whenChanged("states", seeing, () => {
    states = new Map(seeing.filter(([, region]) => region).map(([label, region]) => [region, label]));
    draw();
  });
  whenChanged("isMeter", (isMeter = has(kind, "readings")), draw);
  $("marking").hidden = !kind;
  $("marking").querySelector("summary").textContent = kind?.words.marks ?? "";
  $("crop").hidden = isMeter;
  $("meter").hidden = !isMeter;
  $("naming").hidden = !has(kind, "regions");
  const regions = Object.entries(model?.regions ?? {}).map(([name, edges]) => ({ name, edges }));
  whenChanged("boxes", regions.length || !model?.crop ? regions : [{ name: "", edges: model.crop }], (own) => {
    saved = own;
    revert();
    showRegionNames();
  });
}
