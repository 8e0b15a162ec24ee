// Keeps the page showing the device's state and its picture.
import { $, act, count, dropLostRequests, endOutage, get, has, place, say, sleep, troubleOf, whenChanged } from "./device.js";
import { showGuide } from "./guide.js";
import { dateOf, learnFrom, showLists, wordsFor } from "./lists.js";
import { showMarks } from "./marks.js";
import { showMeter } from "./meter.js";
import { showQuestions } from "./questions.js";
import { showReadings } from "./readings.js";
import { showRoom } from "./room.js";
import { heldBy, showTeaching } from "./teach.js";
import { showThing } from "./thing.js";

const STATE_POLL_MS = 200;
const PICTURE_POLL_MS = 80;
const SUBJECT_POLL_MS = 600;
const kib = (bytes) => `${Math.round(bytes / 1024).toLocaleString()} KiB`;

let latest = null; // the state on show
let findsSubjects = false;

async function repeat(ms, task, onFailure = () => {}) {
  for (;; await sleep(ms)) if (!document.hidden) await task().catch(onFailure);
}

function showBanner(text, kind) {
  whenChanged("banner", [text, kind], () => Object.assign($("banner"), { textContent: text, className: kind }));
  if (kind !== "lost" && $("frame").classList.contains("stale")) endOutage();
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
  $("enlarge").hidden = !model.can_grow;
}

function showBroker(broker) {
  if (!broker) return ($("broker").textContent = "Not connected. Start edgeshot serve with --mqtt and your broker's address.");
  const { trouble, last } = broker;
  $("broker").textContent = trouble ? `The broker at ${broker.broker} ${trouble}.` : `Connected to the broker at ${broker.broker}, as “edgeshot ${broker.device}”.`;
  $("broker").classList.toggle("failed", Boolean(trouble));
  $("sent").textContent = last ? `Last sent: ${wordsFor(last)}, ${dateOf(1000 * last.clock)}.` : "Nothing has been sent yet.";
}

function bannerOf({ model, loss, has_picture, reading, seeing, found }, job) {
  const regions = Object.keys(model?.regions ?? {}).length;
  if (loss) return [`No picture: ${loss}`, "lost"];
  if (!has_picture) return ["Waiting for a new picture", "lost"];
  if (reading && model) return reading.problem ? [reading.shown, ""] : [reading.shown, "seeing"];
  if (job === "defect" && found.length) return ["Not good", "bad"];
  if (regions && model.labels.length) return ["", ""]; // each has its own state
  if (seeing.length && model) return [seeing.map(([label]) => label).join(", "), "seeing"];
  if (found.length) return [found.map(({ label }) => label).join(", "), ""]; // not yet for long enough to be an event
  return [model?.labels.length ? "Nothing it knows" : "Not taught yet", ""];
}

// In full, since a small box has no room for its own.
function showRegions({ model, seeing }) {
  const names = model?.labels.length ? Object.keys(model.regions ?? {}) : [];
  const rows = names.map((name) => [name, seeing.find(([, region]) => region === name)?.[0]]);
  const item = ([name, label]) => Object.assign(document.createElement("li"), { textContent: `${name}: ${label ?? "unknown"}`, className: label ? "seeing" : "" });
  whenChanged("regionStates", rows, () => $("states").replaceChildren(...rows.map(item)));
}

function foundBox({ box, label }) {
  const element = Object.assign(document.createElement("div"), { className: label === null ? "bad" : "" });
  if (label) element.append(Object.assign(document.createElement("bdi"), { textContent: label }));
  return place(element, box);
}

function showState(state) {
  const { name, model, kinds, jobs, loss, seeing, boxes, found } = (latest = state);
  const job = showGuide(state, () => showState(latest));
  const kind = kinds.find((each) => each.name === (jobs[job]?.kind ?? model?.kind));
  findsSubjects = Boolean(model?.labels.length) && !job && !loss;
  $("name").textContent = kind ? `${name} · ${jobs[job]?.title.toLowerCase() ?? kind.words.noun}` : name;
  showBanner(...bannerOf(state, job));
  showRegions(state);
  $("movers").replaceChildren(...[...boxes.map((box) => ({ box })), ...found].map(foundBox));
  Object.assign($("undo"), { hidden: !state.undo, textContent: state.undo });
  $("teach").hidden = $("learnt").hidden = !model || (job ?? null) !== model.job;
  const needsMarks = job === "meter" && model?.job !== job;
  whenChanged("job", job, () => ($("marking").open = needsMarks));
  showMarks(model, kind, seeing);
  showMeter(model, job, needsMarks && state.has_picture && !loss);
  showThing(job);
  if ($("teach").hidden) return;
  showTeaching(state, kind);
  showQuestions(state);
  showLists(state, kind);
  showReadings(state);
  showRoom(state);
  showBroker(state.broker);
  showBudget(model, state.file_bytes);
}

async function refreshState() {
  const state = await (await get("api/state")).json();
  dropLostRequests(state.under_way);
  showState(state);
}

function showOutage(error) {
  dropLostRequests();
  showBanner(troubleOf(error), "lost");
}

async function refresh(image, path) {
  const response = await get(path);
  if (response.status !== 200) return;
  const [old, next] = [image.src, Object.assign(new Image(), { src: URL.createObjectURL(await response.blob()) })];
  await next.decode(); // first, since WebKit shows nothing while a picture on the page is loading
  image.src = next.src;
  URL.revokeObjectURL(old);
}

$("message").onclick = () => say("");
$("undo").onclick = () => learnFrom("undo");
$("enlarge").onclick = () => act("room");
$("picture").onload = () => $("frame").style.setProperty("--aspect", $("picture").naturalWidth / $("picture").naturalHeight);

const wantsDetail = () => $("zoom").valueAsNumber > 1 || !$("taps").hidden;
repeat(STATE_POLL_MS, refreshState, showOutage);
repeat(PICTURE_POLL_MS, () => refresh($("picture"), wantsDetail() ? "picture.jpg?zoomed" : "picture.jpg"));
repeat(SUBJECT_POLL_MS, async () => {
  if (findsSubjects) await refresh($("subject"), "subject.png");
  $("subject").hidden = !findsSubjects;
});
