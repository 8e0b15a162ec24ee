// Listening to the room, each gesture's false events, and wake gestures.
import { $, act, say, whenChanged } from "./device.js";

const NOISY_A_DAY = 1; // false events, from which a wake gesture is offered
const MOST_TOLD = 100; // a higher estimate says only that it has hardly listened
const timeOf = (seconds) => (seconds < 60 ? `${seconds} s` : seconds < 3600 ? `${Math.floor(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} hours`);

let isListening = false;

function wakeChoice(label, after, labels) {
  const select = Object.assign(document.createElement("select"), { ariaLabel: `When ${label} counts` });
  select.append(new Option("Counts at any time", ""), ...labels.filter((each) => each !== label).map((each) => new Option(`Only just after ${each}`, each)));
  select.value = after ?? "";
  select.onchange = async () => (await act("wake", { label, after: select.value || null })).ok || (select.value = after ?? "");
  return select;
}

function gestureRow({ label, aDay, isNoisy, after }, labels) {
  const row = document.createElement("li");
  const words = aDay === undefined ? "has not listened yet" : aDay > MOST_TOLD ? "too soon to tell; listen for longer" : `up to ${aDay.toFixed(aDay < 10 ? 1 : 0)} false events a day`;
  row.append(Object.assign(document.createElement("bdi"), { textContent: label }), Object.assign(document.createElement("small"), { textContent: words }));
  if (labels.length > 1 && (isNoisy || after)) row.append(wakeChoice(label, after, labels));
  else if (isNoisy) row.append(Object.assign(document.createElement("small"), { textContent: "Teach a second gesture, and it can wait for that one." }));
  return row;
}

$("listen").onclick = () => {
  if (isListening) say("Saving what it heard…");
  act(isListening ? "heard" : "listen");
};

export function showRoom({ model, listening }) {
  $("listening").hidden = !model.false_events_a_day || !model.labels.length;
  if ($("listening").hidden) return;
  isListening = listening.seconds !== null;
  $("listen").textContent = isListening ? `Stop listening (${timeOf(listening.seconds)})` : "Listen to the room";
  $("deaf").textContent = listening.trouble ?? "";
  const rates = new Map(Object.entries(model.false_events_a_day));
  const rows = model.labels.map((label) => ({
    label,
    aDay: rates.get(label),
    isNoisy: rates.has(label) ? rates.get(label) >= NOISY_A_DAY : model.noisy.includes(label),
    after: model.settings?.find((own) => own.label === label)?.after,
  }));
  whenChanged("rates", rows, () => $("rates").replaceChildren(...rows.map((each) => gestureRow(each, model.labels))));
}
