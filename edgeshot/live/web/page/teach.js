// Recording an example: while a button is held, or for a time after a countdown.
import { $, act, ask, has, say, sleep } from "./device.js";
import { saveBoxes } from "./marks.js";
import { setThingBox, thingBox } from "./thing.js";

const LONGEST_SECONDS = 30;
const COUNTDOWN_SECONDS = 5;
const SCROLL_PIXELS = 40; // a finger that slides this far meant to scroll
const TICK_MS = 100;
const GOOD = "good"; // the one label of a model of defects
const FULL = "It has no room for another example.";

let model = null;
let kind = null;
let current = null; // the recording under way: { isOver, keeps, ended, take }
let isHeld = false; // whether that lasts as long as the button is held

function showTimer(text) {
  Object.assign($("timer"), { hidden: !text, textContent: text });
  $("record").classList.toggle("held", Boolean(text) && isHeld);
  $("timed").textContent = text && !isHeld ? "Cancel" : "Hands-free";
}

// With no label, it is background; a function is asked for it afterwards. Without `seconds`, it lasts until `release`.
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
    const length = held();
    if (typeof label === "function") own.keeps &&= Boolean((label = await label()));
    if (!own.keeps) return await act("cancel", { take });
    say("Learning…");
    const region = label && $("region").value ? $("region").value : null;
    const learnt = await act("finish", { take, seconds: length, label, region, box: label && thingBox() }, "Ignore it");
    if (learnt.ok) setThingBox(null);
    if (learnt.ok && !has(kind, "clips")) $("label").value = "";
  } finally {
    showTimer("");
    current = null;
  }
}

function end(keeps) {
  if (current && !current.isOver) Object.assign(current, { isOver: true, keeps, ended: performance.now() });
}

function teach(timing) {
  const label = model.job === "defect" ? (model.labels[0] ?? GOOD) : $("label").value.trim();
  if (model.job === "thing" && !thingBox()) return say("First drag a box around it on the picture.", true);
  if (label) return record(label, timing);
  say(kind.words.label_missing, true);
  $("label").focus();
}

function press() {
  if (!has(kind, "clips")) return;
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
  onclick: () => has(kind, "clips") || teach(timing(0)), // a picture needs only a tap
  onlostpointercapture: () => ($("record").onpointermove = null),
  onpointerup: () => release(true),
  onpointercancel: () => release(false),
  onkeydown(event) {
    if (!isHoldKey(event) || !has(kind, "clips")) return;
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
$("truth").onclick = () => record(() => ask("What does the meter show?", "Teach it", ""), timing(0));
$("room").onclick = $("grow").onclick = () => act("room");
addEventListener("pagehide", () => current?.take && act("cancel", { take: current.take })); // or others would wait for it

export const heldBy = (model) => Object.values(model.examples).reduce((sum, number) => sum + number, model.background ?? 0);

function reasonToWait({ is_learning, loss, listening }) {
  if (is_learning) return "It is learning. The first time, that can take a minute.";
  if (listening.seconds !== null) return "It is listening to the room. Stop that before you teach.";
  if (loss) return "There is no picture to learn from.";
  if (heldBy(model) < (model.capacity ?? Infinity)) return "";
  return model.can_grow ? FULL : "It holds all the examples that fit. Open a class below, and remove one.";
}

export function showTeaching(state, ownKind) {
  [model, kind] = [state.model, ownKind];
  const reason = reasonToWait(state);
  $("record").textContent = has(kind, "clips") ? "Hold to record" : "Learn this";
  $("label").hidden = model.job === "defect";
  $("timed").hidden = model.job === "meter";
  Object.assign($("barred"), { hidden: !reason, textContent: reason });
  $("room").hidden = reason !== FULL;
  for (const id of ["record", "timed", "ignore", "truth"]) $(id).disabled = Boolean(reason) && !isHeld;
  $("ignore").hidden = !has(kind, "classes") || !model.labels.length || model.job === "defect";
  $("label").placeholder = kind.words.label;
}
