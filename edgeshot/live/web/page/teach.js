// Recording an example: while a button is held, or for a time after a countdown.
import { $, act, say, sleep } from "./device.js";
import { saveBoxes } from "./marks.js";

const LONGEST_SECONDS = 30;
const COUNTDOWN_SECONDS = 5;
const TIMED_SECONDS = { actions: 4, images: 1, meter: 1 };
const SCROLL_PIXELS = 40; // a finger that slides this far meant to scroll
const TICK_MS = 100;

let model = null;
let current = null; // the recording under way: { isOver, keeps }
let skipsEmptyScene = false;

function showTimer(text) {
  Object.assign($("timer"), { hidden: !text, textContent: text });
  $("record").classList.toggle("held", Boolean(text));
}

// `details` are those of the action that ends it. Without `seconds`, it lasts until `release`.
async function record(action, details, { seconds, countdown = 0 } = {}) {
  if (current) return;
  const own = (current = { isOver: false, keeps: true });
  try {
    if (!(await saveBoxes())) return;
    for (let left = countdown; left > 0; left--) {
      showTimer(left);
      await sleep(1000);
    }
    const began = performance.now();
    const held = () => Math.min(((own.ended ?? performance.now()) - began) / 1000, seconds ?? Infinity);
    const { ok, take } = await act("start");
    if (!ok) return;
    for (; !own.isOver && held() < (seconds ?? LONGEST_SECONDS + 0.1); await sleep(TICK_MS)) showTimer(`● ${held().toFixed(1)} s`);
    showTimer("");
    say("Learning…");
    await (own.keeps ? act(action, { take, seconds: held(), ...details }, "Ignore it") : act("cancel", { take }));
  } finally {
    showTimer("");
    current = null;
  }
}

function teach(timing) {
  const label = $("label").value.trim();
  if (label) return record("finish", { label, region: $("region").value || null }, timing);
  say(model.kind === "meter" ? "Type the reading first." : "Name the class first.", true);
  $("label").focus();
}

let isHeld = false;
function press() {
  isHeld = !current;
  teach();
}
function release(keeps) {
  if (isHeld && current) Object.assign(current, { isOver: true, keeps, ended: performance.now() });
  isHeld = false;
}

const isHoldKey = (event) => event.key === " " || event.key === "Enter";
Object.assign($("record"), {
  onpointerdown(down) {
    this.setPointerCapture(down.pointerId);
    this.onpointermove = (move) => Math.abs(move.clientY - down.clientY) > SCROLL_PIXELS && release(false);
    press();
  },
  onlostpointercapture: () => ($("record").onpointermove = null),
  onpointerup: () => release(true),
  onpointercancel: () => release(false),
  onkeydown(event) {
    if (!isHoldKey(event)) return;
    event.preventDefault();
    if (!event.repeat) press();
  },
  onkeyup: (event) => isHoldKey(event) && release(true),
  onblur: () => release(false),
  oncontextmenu: (event) => event.preventDefault(),
});
const timing = (countdown) => ({ countdown, seconds: TIMED_SECONDS[model.kind] });
$("timed").onclick = () => teach(timing(COUNTDOWN_SECONDS));
$("ignore").onclick = () => record("ignore", {}, timing(model.kind === "actions" ? COUNTDOWN_SECONDS : 0));
$("empty").onclick = () => record("ignore", {}, timing(0));
$("skip").onclick = () => (skipsEmptyScene = true);
$("room").onclick = () => act("room");

export const heldBy = (model) => Object.values(model.examples).reduce((sum, number) => sum + number, model.background ?? 0);

function reasonToWait({ is_learning, loss }) {
  if (is_learning) return "It is learning. The first time, that can take a minute.";
  if (loss) return "There is no picture to learn from.";
  if (heldBy(model) < (model.capacity ?? Infinity)) return "";
  return model.board ? `It holds all that fits the ${model.board}. Open a class below, and remove an example.` : "It is full.";
}

export function showTeaching(state) {
  model = state.model;
  const reason = reasonToWait(state);
  const needsEmptyScene = model.kind === "images" && !model.labels.length && !state.has_empty_scene && !skipsEmptyScene;
  $("first").hidden = !needsEmptyScene;
  $("lesson").hidden = needsEmptyScene;
  Object.assign($("barred"), { hidden: !reason, textContent: reason });
  $("room").hidden = reason !== "It is full.";
  for (const id of ["record", "timed", "ignore", "empty"]) $(id).disabled = Boolean(reason) && !isHeld;
  $("ignore").hidden = model.kind === "meter" || !model.labels.length;
  $("label").placeholder = model.kind === "meter" ? "Its reading now" : "Name of the class";
}
