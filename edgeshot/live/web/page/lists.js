// What it has learnt, and what it has seen.
import { $, act, actOnce, ask, count, get, has, whenChanged } from "./device.js";

const copyOf = (id) => $(id).content.firstElementChild.cloneNode(true);
const dateOf = (when) => new Date(when).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
const openLabels = new Set();

function exampleButton({ id, added }) {
  const button = Object.assign(document.createElement("button"), { ariaLabel: `Remove example ${id}`, title: added ? dateOf(added) : "" });
  button.append(Object.assign(new Image(), { src: `examples/${id}.png`, alt: "" }), "Remove");
  button.onclick = () => actOnce("remove", { example: id });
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

function eventRow({ id, event, label, value, region, clock }, { decimals, unit }) {
  const row = copyOf("event");
  const words = { start: `Saw ${label}`, reading: `Read ${value?.toFixed(decimals)} ${unit ?? ""}`, source_lost: "Camera lost", source_back: "Camera back" };
  row.querySelector("bdi").textContent = words[event] + (region ? ` in ${region}` : "");
  row.querySelector("time").textContent = dateOf(1000 * clock);
  for (const part of row.querySelectorAll("img, button")) part.hidden = label === null;
  if (label !== null) row.querySelector("img").src = `events/${id}.jpg`;
  row.querySelector("[name=nothing]").hidden = event !== "start";
  row.querySelector("[name=nothing]").onclick = () => actOnce("correct", { event: id, label: null }, "Ignore it");
  row.querySelector("[name=was]").onclick = async () => {
    const truth = await ask("What was it?", "Teach it", "");
    if (truth) actOnce("correct", { event: id, label: truth }, "Ignore nothing");
  };
  return row;
}

$("background").ontoggle = () => fill($("background")).catch(() => {});
$("clear").onclick = () => actOnce("clear");
$("sensitivity").onchange = () => act("sensitivity", { sensitivity: $("sensitivity").valueAsNumber });

export function showLists({ model, scores, seeing, events, newest_example }, kind) {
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
  whenChanged("sensitivity", shared?.sensitivity ?? 0.5, (value) => ($("sensitivity").value = value));
  $("level").value = $("sensitivity").valueAsNumber.toFixed(2);
  whenChanged("events", [events, model.unit], () => $("events").replaceChildren(...events.map((each) => eventRow(each, model))));
  $("clear").hidden = !events.length;
}
