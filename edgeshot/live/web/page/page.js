// Labels reach the page only through textContent and value, so they stay text.
const $ = (id) => document.getElementById(id);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const kib = (bytes) => `${Math.round(bytes / 1024).toLocaleString()} KiB`;

// Talking to the device

const STATE_POLL_MS = 200;
const PICTURE_POLL_MS = 80;
const NEEDS_CONFIRMATION = 409; // the HTTP status of a change that the user must confirm

function say(text, failed = false) {
  $("message").textContent = text;
  $("message").classList.toggle("failed", failed);
}

async function act(action, body = {}) {
  try {
    const response = await fetch(`api/${action}`, { method: "POST", body: JSON.stringify(body) });
    const { message } = await response.json();
    if (response.status !== NEEDS_CONFIRMATION) say(message, !response.ok);
    return { ok: response.ok, unconfirmed: response.status === NEEDS_CONFIRMATION, message };
  } catch {
    say("The device did not answer.", true);
    return { ok: false };
  }
}

function confirmed(question, yes) {
  $("question").textContent = question;
  $("yes").textContent = yes;
  $("confirm").returnValue = "no";
  $("confirm").showModal();
  return new Promise((resolve) => {
    $("confirm").onclose = () => resolve($("confirm").returnValue === "yes");
  });
}

async function repeat(ms, task) {
  for (;; await sleep(ms)) {
    if (!document.hidden) await task().catch(() => showBanner("No connection to the device", "lost"));
  }
}

// Showing the state

const shown = {};
function whenChanged(key, value, show) {
  const text = JSON.stringify(value);
  if (shown[key] !== text) show(value);
  shown[key] = text;
}

function showBanner(text, kind) {
  whenChanged("banner", [text, kind], () => Object.assign($("banner"), { textContent: text, className: kind }));
}

function classRow([label, examples]) {
  const row = $("class").content.firstElementChild.cloneNode(true);
  row.querySelector("bdi").textContent = label;
  row.querySelector("small").textContent = count(examples, "example");
  row.querySelector("progress").ariaLabel = `Score of ${label}`;
  row.querySelector("button").ariaLabel = `Forget ${label}`;
  row.querySelector("button").onclick = async () => {
    if (await confirmed(`Forget “${label}” and its ${count(examples, "example")}?`, "Forget it")) act("forget", { label });
  };
  return row;
}

function eventRow({ event, label, clock }) {
  const [row, time, what] = ["li", "time", "bdi"].map((tag) => document.createElement(tag));
  time.textContent = new Date(1000 * clock).toLocaleTimeString();
  what.textContent = { start: `${label} started`, end: `${label} ended`, reading: `Read ${label}`, source_lost: "Camera lost", source_back: "Camera back" }[event];
  row.append(time, what);
  return row;
}

function showBudget(model, fileBytes) {
  const held = Object.values(model.examples).reduce((sum, number) => sum + number, model.background ?? 0);
  const parts = [`${kib(fileBytes)} on disk`];
  if (model.board) parts.push(`${kib(model.ram_bytes)} of the ${kib(model.ram_limit_bytes)} of RAM on ${model.board}`);
  else if (model.arena_bytes) parts.push(`${kib(model.arena_bytes)} of RAM, fixed`);
  else if (model.weight_bytes) parts.push(`${kib(model.weight_bytes)} of weights`);
  if (model.capacity) parts.push(`${held} of ${count(model.capacity, "example")}`);
  $("bytes").textContent = parts.join(" · ");
  Object.assign($("budget"), { hidden: !model.capacity, max: model.capacity ?? 1, value: held });
}

function showState({ name, model, file_bytes, loss, scores, seeing, events }) {
  $("name").textContent = name;
  if (loss) showBanner(`No picture: ${loss}`, "lost");
  else if (seeing.length) showBanner(seeing.join(", "), "seeing");
  else showBanner("Nothing it knows", "");
  $("choose").hidden = Boolean(model);
  for (const id of ["teach", "cropping", "learnt"]) $(id).hidden = !model;
  if (!model) return;

  whenChanged("classes", model.labels.map((label) => [label, model.examples[label]]), (classes) => {
    $("classes").replaceChildren(...classes.map(classRow));
    $("known").replaceChildren(...model.labels.map((label) => new Option(label, label)));
  });
  const scoreOf = new Map(scores);
  model.labels.forEach((label, index) => {
    const row = $("classes").children[index];
    row.querySelector("progress").value = scoreOf.get(label) ?? 0;
    row.querySelector("output").textContent = (scoreOf.get(label) ?? 0).toFixed(2);
    row.classList.toggle("seeing", seeing.includes(label));
  });
  whenChanged("events", events, () => $("events").replaceChildren(...events.map(eventRow)));
  whenChanged("crop", model.crop, setCrop);
  showBudget(model, file_bytes);
}

async function showPicture() {
  const response = await fetch("picture.jpg");
  if (response.status !== 200) return;
  const old = $("picture").src;
  $("picture").src = URL.createObjectURL(await response.blob());
  await $("picture").decode().finally(() => URL.revokeObjectURL(old));
}

// Holding the button to record

let hold = null;

function press() {
  const label = $("label").value.trim();
  if (hold) return;
  if (!label) {
    say("Name the class first.", true);
    $("label").focus();
    return;
  }
  hold = { label, started: act("start", { label }) };
  $("record").classList.add("held");
}

async function release(keep) {
  if (!hold || hold.released) return;
  hold.released = true;
  $("record").classList.remove("held");
  if ((await hold.started).ok) {
    say("Learning…");
    await (keep ? act("finish", { label: hold.label }) : act("cancel"));
  }
  hold = null;
}

const isHoldKey = (event) => event.key === " " || event.key === "Enter";
Object.assign($("record"), {
  onpointerdown(event) {
    this.setPointerCapture(event.pointerId);
    press();
  },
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

// The crop

const fields = ["x", "y", "w", "h"].map((name) => $("crop").elements[name]);
const typedCrop = () => fields.map((field) => field.valueAsNumber / 100);
const isWhole = (crop) => crop.join() === "0,0,1,1";

function drawCrop() {
  const [left, top, width, height] = fields.map((field) => `${field.value}%`);
  Object.assign($("box").style, { left, top, width, height });
  $("box").hidden = isWhole(typedCrop());
}

function setCrop(crop) {
  (crop ?? [0, 0, 1, 1]).forEach((share, index) => (fields[index].value = +(100 * share).toFixed(4)));
  drawCrop();
}

function pointOf(event) {
  const { left, top, width, height } = $("stage").getBoundingClientRect();
  const share = (value) => Math.round(100 * Math.min(Math.max(value, 0), 1)) / 100;
  return [share((event.clientX - left) / width), share((event.clientY - top) / height)];
}

$("stage").onpointerdown = (down) => {
  if (!$("cropping").open) return;
  const [x0, y0] = pointOf(down);
  $("stage").setPointerCapture(down.pointerId);
  $("stage").onpointermove = (move) => {
    const [x1, y1] = pointOf(move);
    setCrop([Math.min(x0, x1), Math.min(y0, y1), Math.abs(x1 - x0), Math.abs(y1 - y0)]);
  };
};
$("stage").onlostpointercapture = () => ($("stage").onpointermove = null);
$("cropping").ontoggle = () => {
  $("stage").classList.toggle("cropping", $("cropping").open);
  if (!$("cropping").open) delete shown.crop; // back to the saved one
};
$("whole").onclick = () => setCrop(null);
$("crop").oninput = drawCrop;
$("crop").onsubmit = async (event) => {
  event.preventDefault();
  const crop = isWhole(typedCrop()) ? null : typedCrop();
  const { unconfirmed, message } = await act("crop", { crop });
  if (!unconfirmed) return;
  if (await confirmed(message, "Move the crop")) act("crop", { crop, confirmed: true });
  else delete shown.crop;
};

for (const button of $("choose").querySelectorAll("button")) {
  button.onclick = () => act("create", { kind: button.dataset.kind });
}
repeat(STATE_POLL_MS, async () => showState(await (await fetch("api/state")).json()));
repeat(PICTURE_POLL_MS, showPicture);
