// A meter's marks, to confirm or drag, and what its digits mean.
import { $, act, get, place, say, whenChanged } from "./device.js";
import { pointOf } from "./marks.js";

const GRAB_PIXELS = 24; // a finger this near a mark moves it
const MAGNIFICATION = 3;
const LIFT_PIXELS = 90; // of the magnifier, over the finger
const fields = $("meter").elements;
const unitValue = (measures, unit) => JSON.stringify([measures, unit]);
const pairs = (numbers) => [numbers.slice(0, 2), numbers.slice(2, 4)];

let row = []; // its two ends, as far as they have been marked
let dials = []; // each is { points, way }: its centre and its zero, and "cw", "ccw" or null
let isMeter = false;

const unfinished = () => dials.find((dial) => dial.points.length < 2)?.points ?? (row.length < 2 ? row : null);

function hint() {
  const points = unfinished();
  if (points === row && (row.length || !dials.length)) return `Tap the middle of the ${row.length ? "last" : "first"} digit.`;
  if (points && points !== row) return points.length ? "Now tap its zero." : `Tap the centre of dial ${dials.length}; the coarsest comes first.`;
  return "Drag a mark to move it.";
}

function markAt(point, className, text = "") {
  const mark = Object.assign(document.createElement("div"), { className });
  mark.dataset.text = text;
  return place(mark, [...point, 0, 0]);
}

function wayButton(dial, index) {
  const words = { cw: "clockwise", ccw: "anticlockwise" }[dial.way] ?? "as its numerals go";
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: `${index + 1}: ${words}` });
  button.onclick = () => {
    dial.way = dial.way === "ccw" ? "cw" : "ccw";
    draw();
  };
  return button;
}

function draw() {
  const ends = row.map((point, index) => markAt(point, "end", index ? "last" : "first"));
  const others = dials.flatMap(({ points }, index) => points.map((point, isZero) => markAt(point, isZero ? "zero" : "centre", isZero ? "" : index + 1)));
  $("taps").replaceChildren(...ends, ...others);
  $("ways").replaceChildren(...dials.map(wayButton));
  $("hint").textContent = hint();
  $("fewer").disabled = !dials.length;
}

function take(marks) {
  row = marks?.row ? pairs(marks.row) : [];
  dials = (marks?.dials ?? []).map((each) => ({ points: pairs(each), way: each[4] }));
  fields.digits.value = marks?.digits || "";
  draw();
}

function magnify(event, [x, y]) {
  const [lens, picture] = [$("lens"), $("picture")];
  const side = (lens.clientWidth / MAGNIFICATION) * (picture.naturalWidth / picture.clientWidth);
  const pen = lens.getContext("2d");
  pen.fillRect(0, 0, lens.width, lens.height);
  pen.drawImage(picture, x * picture.naturalWidth - side / 2, y * picture.naturalHeight - side / 2, side, side, 0, 0, lens.width, lens.height);
  pen.strokeStyle = "#ff2d95";
  pen.stroke(new Path2D(`M${lens.width / 2} 0v${lens.height}M0 ${lens.height / 2}h${lens.width}`));
  const reach = lens.clientWidth / 2;
  const isCramped = event.clientY < LIFT_PIXELS + reach; // it then goes beside the finger
  const left = event.clientX + isCramped * LIFT_PIXELS * (event.clientX < innerWidth / 2 ? 1 : -1);
  const top = isCramped ? Math.max(event.clientY, reach) : event.clientY - LIFT_PIXELS;
  Object.assign(lens.style, { left: `${Math.min(Math.max(left, reach), innerWidth - reach)}px`, top: `${top}px` });
}

function markNear([x, y]) {
  const { clientWidth, clientHeight } = $("picture");
  const distance = (point) => Math.hypot((point[0] - x) * clientWidth, (point[1] - y) * clientHeight);
  const [nearest] = [...row, ...dials.flatMap((dial) => dial.points)].sort((one, other) => distance(one) - distance(other));
  return nearest && distance(nearest) < GRAB_PIXELS ? nearest : null;
}

$("stage").addEventListener("pointerdown", (down) => {
  if (!isMeter || !$("marking").open) return;
  const start = pointOf(down);
  const wanting = unfinished() === row && !row.length && dials.length && markNear(start) ? null : unfinished();
  const mark = wanting ? wanting[wanting.push([...start]) - 1] : markNear(start);
  if (!mark) return;
  const zero = dials.find((dial) => dial.points[0] === mark)?.points[1]; // which goes with its centre
  const moving = [mark, zero].filter(Boolean).map((point) => [point, [...point]]);
  $("stage").setPointerCapture(down.pointerId);
  $("lens").hidden = false;
  $("stage").onpointermove = (move) => {
    const now = pointOf(move);
    for (const [point, from] of moving) for (const axis of [0, 1]) point[axis] = Math.min(Math.max(from[axis] + now[axis] - start[axis], 0), 1);
    draw();
    magnify(move, mark);
  };
  $("stage").onpointermove(down);
});
$("stage").addEventListener("lostpointercapture", () => ($("lens").hidden = true));

function offerUnit(measures, unit) {
  const value = unitValue(measures, unit);
  const isListed = [...fields.unit.options].some((option) => option.value === value);
  if (!isListed) fields.unit.add(new Option(measures ? `${unit} (${measures})` : unit, value));
  return value;
}

async function offerKnownUnits() {
  const known = await (await get("api/units")).json();
  for (const [measures, units] of Object.entries(known)) for (const unit of units) offerUnit(measures, unit);
}

async function findMarks() {
  say("Looking for its digits and dials…");
  const before = JSON.stringify([row, dials]);
  const { marks } = await act("find");
  if (marks && before === JSON.stringify([row, dials])) take(marks);
}

function changeMarks(change) {
  change();
  draw();
}

$("marking").addEventListener("toggle", () => $("marking").open && offerKnownUnits().catch(() => {})); // the banner says when the device is gone
$("find").onclick = findMarks;
$("afresh").onclick = () => take(null);
$("more").onclick = () => changeMarks(() => dials.every((dial) => dial.points.length === 2) && dials.push({ points: [], way: null }));
$("fewer").onclick = () => changeMarks(() => dials.pop());
$("meter").onsubmit = async (event) => {
  event.preventDefault();
  if (hint() !== "Drag a mark to move it.") return say(hint(), true);
  const [measures, unit] = JSON.parse(fields.unit.value);
  const typed = (field) => (field.value ? field.valueAsNumber : null);
  const scale = { digits: row.length ? typed(fields.digits) : null, decimals: typed(fields.decimals), unit, measures, may_fall: fields.may_fall.checked || null };
  say("Looking…");
  await act("meter", { row: row.length ? row.flat() : null, dials: dials.map(({ points, way }) => [...points.flat(), way]), scale }, "Go on");
};

// `canSearch` is whether it has a picture, and no marks have been saved.
export function showMeter(model, job, canSearch) {
  isMeter = job === "meter";
  $("taps").hidden = !isMeter || !$("marking").open;
  const { marks = null, decimals = "", measures = null, unit = null, may_fall = false } = model ?? {};
  whenChanged("marks", marks, take);
  whenChanged("search", canSearch, () => canSearch && !row.length && !dials.length && findMarks());
  whenChanged("scale", [decimals, measures, unit, may_fall], () => {
    fields.decimals.value = decimals;
    fields.unit.value = offerUnit(measures, unit);
    fields.may_fall.checked = may_fall;
  });
}
