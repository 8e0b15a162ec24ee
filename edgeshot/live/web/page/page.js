// Keeps the page showing the device's state and its picture.
import { $, act, actOnce, count, get, has, place, say, sleep, troubleOf, whenChanged } from "./device.js";
import { showLists } from "./lists.js";
import { showMarks } from "./marks.js";
import { showMeter } from "./meter.js";
import { heldBy, showTeaching } from "./teach.js";

const STATE_POLL_MS = 200;
const PICTURE_POLL_MS = 80;
const SUBJECT_POLL_MS = 600;
const INVITATIONS = {
  gone: "The model's file has been deleted. Start again with:",
  unreadable: "The model's file is damaged. Start again with:",
};
const kib = (bytes) => `${Math.round(bytes / 1024).toLocaleString()} KiB`;

let latest = null; // the state on show
let pending = null; // a kind whose model is made only once the picture has been marked
let findsSubjects = false;

async function repeat(ms, task, onFailure = () => {}) {
  for (;; await sleep(ms)) if (!document.hidden) await task().catch(onFailure);
}

function showBanner(text, kind) {
  whenChanged("banner", [text, kind], () => Object.assign($("banner"), { textContent: text, className: kind }));
  $("frame").classList.toggle("stale", kind === "lost");
}

function showBudget(model, fileBytes) {
  const parts = [`${kib(fileBytes)} on disk`];
  if (model.ram_bytes) parts.push(`${kib(model.ram_bytes)} of the ${kib(model.ram_limit_bytes)} of RAM on ${model.board}`);
  else if (model.arena_bytes) parts.push(`${kib(model.arena_bytes)} of memory`);
  else if (model.weight_bytes) parts.push(`${kib(model.weight_bytes)} of memory`);
  if (model.capacity) parts.push(`${heldBy(model)} of ${count(model.capacity, "example")}`);
  $("bytes").textContent = parts.join(" · ");
  Object.assign($("budget"), { hidden: !model.capacity, max: model.capacity ?? 1, value: heldBy(model) });
}

function kindButton(kind) {
  const { noun, such_as } = kind.words;
  const button = document.createElement("button");
  button.append(noun[0].toUpperCase() + noun.slice(1), Object.assign(document.createElement("small"), { textContent: such_as }));
  button.onclick = () => {
    pending = has(kind, "readings") ? kind : null;
    $("marking").open = Boolean(pending);
    showState(latest); // now, since the next tap may come before the next state
    if (!pending) act("create", { kind: kind.name }, "Start again");
  };
  return button;
}

function showState(state) {
  const { name, model, kinds, trouble, loss, seeing, reading, boxes } = (latest = state);
  const kind = kinds.find((each) => each.name === model?.kind);
  if (pending?.name === kind?.name) pending = null;
  findsSubjects = has(kind, "scenes") && model.labels.length > 0 && !loss;
  $("name").textContent = model ? `${name} · ${kind.words.noun}` : name;
  if (loss) showBanner(`No picture: ${loss}`, "lost");
  else if (reading?.problem) showBanner(`${reading.shown}: ${reading.problem}`, "");
  else if (reading && model) showBanner(reading.shown, "seeing");
  else if (seeing.length && model) showBanner(seeing.map(([label, region]) => (region ? `${region}: ${label}` : label)).join(", "), "seeing");
  else showBanner(model?.labels.length ? "Nothing it knows" : "Not taught yet", "");
  $("movers").replaceChildren(...boxes.map((box) => place(document.createElement("div"), box)));
  $("choose").hidden = Boolean(model?.labels.length);
  $("invitation").textContent = INVITATIONS[trouble] ?? (model ? "Or start again with another kind" : "What should it learn?");
  whenChanged("kinds", kinds, () => $("kinds").replaceChildren(...kinds.map(kindButton)));
  kinds.forEach((each, index) => ($("kinds").children[index].hidden = each.name === (pending ?? kind)?.name));
  Object.assign($("undo"), { hidden: !state.undo, textContent: state.undo });
  $("teach").hidden = $("learnt").hidden = !model || Boolean(pending);
  showMarks(model, pending ?? kind);
  showMeter(model);
  if (!model) return;
  showTeaching(state, kind);
  showLists(state, kind);
  showBudget(model, state.file_bytes);
}

async function refresh(image, path) {
  const response = await get(path);
  if (response.status !== 200) return;
  const old = image.src;
  image.src = URL.createObjectURL(await response.blob());
  await image.decode().finally(() => URL.revokeObjectURL(old));
}

$("message").onclick = () => say("");
$("undo").onclick = () => actOnce("undo");
$("picture").onload = () => $("frame").style.setProperty("--aspect", $("picture").naturalWidth / $("picture").naturalHeight);

repeat(STATE_POLL_MS, async () => showState(await (await get("api/state")).json()), (error) => showBanner(troubleOf(error), "lost"));
repeat(PICTURE_POLL_MS, () => refresh($("picture"), $("zoom").valueAsNumber > 1 ? "picture.jpg?zoomed" : "picture.jpg"));
repeat(SUBJECT_POLL_MS, async () => {
  if (findsSubjects) await refresh($("subject"), "subject.png");
  $("subject").hidden = !findsSubjects;
});
