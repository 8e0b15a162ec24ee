// Recording an example: while a button is held, or for a time after a countdown.
import { $, act, has, say, sleep } from "./device.js";
import { saveBoxes } from "./marks.js";

const LONGEST_SECONDS = 30;
const COUNTDOWN_SECONDS = 5;
const SCROLL_PIXELS = 40; // a finger that slides this far meant to scroll
const TICK_MS = 100;
const FULL = "It has no room for another example.";

let model = null;
let kind = null;
let current = null; // the recording under way: { isOver, keeps, ended, take }
let isHeld = false; // whether that lasts as long as the button is held
let skipsEmptyScene = false;

function showTimer(text) {
  Object.assign($("timer"), { hidden: !text, textContent: text });
  $("record").classList.toggle("held", Boolean(text) && isHeld);
  $("timed").textContent = text && !isHeld ? "Cancel" : "Hands-free";
}

// With no label, it is background. Without `seconds`, it lasts until `release`.
async function record(label, { seconds, countdown = 0 } = {}) {
  if (current) return;
  const own = (current = { isOver: false, keeps: true });
  try {
    if (!(await saveBoxes())) return;
    if (own.isOver) return say("Now hold the button again.");
    for (const end = performance.now() + 1000 * countdown; !own.isOver && performance.now() < end; await sleep(TICK_MS)) {
      showTimer(Math.ceil((end - performance.now()) / 1000));
    }
    showTimer("…");
    const began = performance.now();
    const held = () => Math.min(((own.ended ?? performance.now()) - began) / 1000, seconds ?? Infinity);
    const { ok, take } = await act("start");
    if (!ok) return;
    own.take = take;
    for (; !own.isOver && held() < (seconds ?? LONGEST_SECONDS + 0.1); await sleep(TICK_MS)) showTimer(`● ${held().toFixed(1)} s`);
    showTimer("");
    if (!own.keeps) return await act("cancel", { take });
    say("Learning…");
    const region = label && $("region").value ? $("region").value : null;
    await act("finish", { take, seconds: held(), label, region }, label ? "Ignore nothing" : "Ignore it");
  } finally {
    showTimer("");
    current = null;
  }
}

function end(keeps) {
  if (current && !current.isOver) Object.assign(current, { isOver: true, keeps, ended: performance.now() });
}

function teach(timing) {
  const label = $("label").value.trim();
  if (label) return record(label, timing);
  say(kind.words.label_missing, true);
  $("label").focus();
}

function press() {
  isHeld = !current;
  teach();
}
function release(keeps) {
  if (isHeld) end(keeps);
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
const timing = (countdown) => ({ countdown, seconds: kind.hands_free_seconds });
$("timed").onclick = () => (current ? end(false) : teach(timing(COUNTDOWN_SECONDS)));
$("ignore").onclick = () => record(null, timing(has(kind, "clips") ? COUNTDOWN_SECONDS : 0));
$("empty").onclick = () => record(null, timing(0));
$("skip").onclick = () => (skipsEmptyScene = true);
$("room").onclick = () => act("room");
addEventListener("pagehide", () => current?.take && act("cancel", { take: current.take })); // or others would wait for it

export const heldBy = (model) => Object.values(model.examples).reduce((sum, number) => sum + number, model.background ?? 0);

function reasonToWait({ is_learning, loss }) {
  if (is_learning) return "It is learning. The first time, that can take a minute.";
  if (loss) return "There is no picture to learn from.";
  if (heldBy(model) < (model.capacity ?? Infinity)) return "";
  return model.can_grow ? FULL : "It holds all the examples that fit. Open a class below, and remove one.";
}

export function showTeaching(state, ownKind) {
  [model, kind] = [state.model, ownKind];
  const reason = reasonToWait(state);
  const needsEmptyScene = has(kind, "scenes") && !model.labels.length && !state.has_empty_scene && !skipsEmptyScene;
  $("first").hidden = !needsEmptyScene;
  $("lesson").hidden = needsEmptyScene;
  Object.assign($("barred"), { hidden: !reason, textContent: reason });
  $("room").hidden = reason !== FULL;
  for (const id of ["record", "timed", "ignore", "empty"]) $(id).disabled = Boolean(reason) && !isHeld;
  $("ignore").hidden = !has(kind, "classes") || !model.labels.length;
  $("label").placeholder = kind.words.label;
}
