// What it has learnt, and what it has seen.
import { $, act, actOnce, ask, count, get, has, whenChanged } from "./device.js";

const copyOf = (id) => $(id).content.firstElementChild.cloneNode(true);
export const dateOf = (when) => new Date(when).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
const IN_USE_MS = 20000; // after a touch, for which the events in sight hold still
const openLabels = new Set();

let savedSensitivity = 0.5;
let listed = []; // the events on show
let touched = -Infinity;
let wantsNewest = false; // since the user has just changed the list, or asked for the rest

for (const type of ["touchstart", "touchmove"]) addEventListener(type, () => (touched = performance.now()), { passive: true });

export function areEventsInUse() {
  const list = $("events");
  const { top, bottom } = list.getBoundingClientRect();
  const isTouched = performance.now() - touched < IN_USE_MS && top < innerHeight && bottom > 0;
  const isPointedAt = matchMedia("(hover: hover)").matches && list.matches(":hover");
  return listed.length > 0 && !wantsNewest && (isTouched || isPointedAt || $("confirm").open || list.querySelector(":focus-visible") !== null);
}

// For a change that the lists must show, though they are in use. No tap lands on them meanwhile.
export async function learnFrom(...request) {
  wantsNewest = true;
  await actOnce(...request);
  wantsNewest = false;
}

export function wordsFor({ event, label, value, shown, region }) {
  const words = { start: `Saw ${label}`, end: `Stopped seeing ${label}`, reading: `Read ${shown ?? value}`, source_lost: "Camera lost", source_back: "Camera back" };
  return words[event] + (region ? ` in ${region}` : "");
}

function exampleButton({ id, added }) {
  const button = Object.assign(document.createElement("button"), { ariaLabel: `Remove example ${id}`, title: added ? dateOf(added) : "" });
  button.append(Object.assign(new Image(), { src: `examples/${id}.png`, alt: "" }), "Remove");
  button.onclick = () => actOnce("remove", { examples: [id] });
  return button;
}

// With no label, it is the background's.
async function fill(details, label) {
  if (!details.open) return;
  const query = label === undefined ? "" : `?${new URLSearchParams({ label })}`;
  const examples = await (await get(`api/examples${query}`)).json();
  details.querySelector(".examples").replaceChildren(...examples.map(exampleButton));
}

function classRow([label, examples]) {
  const row = copyOf("class");
  const details = row.querySelector("details");
  row.querySelector("bdi").textContent = label;
  row.querySelector("small").textContent = count(examples, "example");
  row.querySelector("progress").ariaLabel = `Score of ${label}`;
  details.ontoggle = () => {
    openLabels[details.open ? "add" : "delete"](label);
    fill(details, label).catch(() => {}); // the banner says when the device is gone
  };
  details.open = openLabels.has(label);
  Object.assign(row.querySelector("[name=forget]"), {
    ariaLabel: `Forget ${label}`,
    onclick: () => actOnce("forget", { label, confirmed: false }, "Forget it"),
  });
  row.querySelector("[name=rename]").onclick = async () => {
    const name = await ask("Its new name, or a class to merge it into:", "Rename", label);
    if (name) act("rename", { old: label, new: name }, "Merge them");
  };
  return row;
}

function eventRow(entry) {
  const { id, event, label, clock } = entry;
  const row = copyOf("event");
  row.querySelector("bdi").textContent = wordsFor(entry);
  row.querySelector("time").textContent = dateOf(1000 * clock);
  for (const part of row.querySelectorAll("img, button")) part.hidden = label === null;
  if (label !== null) row.querySelector("img").src = `events/${id}.jpg`;
  row.querySelector("[name=nothing]").hidden = event !== "start";
  row.querySelector("[name=nothing]").onclick = () => learnFrom("correct", { event: id, label: null }, "Ignore it");
  row.querySelector("[name=was]").onclick = async () => {
    const truth = await ask("What was it?", "Teach it", "");
    if (truth) learnFrom("correct", { event: id, label: truth });
  };
  return row;
}

$("background").ontoggle = () => fill($("background")).catch(() => {});
$("clear").onclick = () => learnFrom("clear");
$("newer").onclick = () => showEvents($("newer").events);
$("sensitivity").onchange = async () => {
  if (!(await act("sensitivity", { sensitivity: $("sensitivity").valueAsNumber })).ok) showSensitivity(savedSensitivity);
};
$("sensitivity").oninput = () => showSensitivity($("sensitivity").valueAsNumber);

function showSensitivity(value) {
  $("sensitivity").value = value;
  $("level").value = value.toFixed(2);
}

function showEvents(events) {
  whenChanged("events", (listed = events), () => $("events").replaceChildren(...events.map(eventRow)));
}

export function showLists({ model, scores, seeing, events, questions, newest_example }, kind) {
  const classes = model.labels.map((label) => [label, model.examples[label]]);
  whenChanged("classes", [classes, model.background, newest_example], () => {
    $("classes").replaceChildren(...classes.map(classRow));
    $("known").replaceChildren(...model.labels.map((label) => new Option(label, label)));
    $("background").hidden = !model.background;
    $("background").ontoggle();
  });
  const scoreOf = new Map(scores);
  model.labels.forEach((label, index) => {
    const row = $("classes").children[index];
    row.querySelector("progress").value = scoreOf.get(label) ?? 0;
    row.querySelector("output").textContent = scoreOf.get(label)?.toFixed(2) ?? "";
    row.classList.toggle("seeing", seeing.some(([seen]) => seen === label));
  });
  $("taught").textContent = kind.words.labels;
  $("classes").dataset.empty = kind.words.no_labels;
  $("sensing").hidden = !has(kind, "classes") || !classes.length;
  const shared = model.settings?.find((own) => own.label === null);
  whenChanged("sensitivity", shared?.sensitivity ?? 0.5, (value) => showSensitivity((savedSensitivity = value)));
  if (!areEventsInUse()) showEvents(events);
  const newer = events.filter((each) => !listed.some(({ id }) => id === each.id)).length;
  Object.assign($("newer"), { events, hidden: !newer, textContent: `Show ${newer} new` });
  $("clear").hidden = !events.length && !questions.length;
}
