// A meter: the two ends of its row, and what its digits mean.
import { $, act, get, place, say, whenChanged } from "./device.js";
import { pointOf } from "./marks.js";

const fields = $("meter").elements;
const unitValue = (measures, unit) => JSON.stringify([measures, unit]);
let taps = [];

function showTaps(points) {
  taps = points;
  $("taps").replaceChildren(...taps.map((point) => place(document.createElement("div"), [...point, 0, 0])));
}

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

$("stage").onclick = (event) => {
  if ($("marking").open && !$("meter").hidden) showTaps([...taps.slice(0, taps.length % 2), pointOf(event)]);
};
$("marking").addEventListener("toggle", () => {
  if ($("marking").open) offerKnownUnits().catch(() => {}); // the banner says when the device is gone
  else showTaps([]);
});
$("meter").onsubmit = (event) => {
  event.preventDefault();
  if (taps.length < 2) return say("Tap the first digit and the last.", true);
  const [measures, unit] = JSON.parse(fields.unit.value);
  const scale = { digits: fields.digits.valueAsNumber, decimals: fields.decimals.valueAsNumber, unit, measures, may_fall: fields.may_fall.checked };
  say("Looking…");
  act("meter", { row: taps.flat(), scale }, "Start again");
};

export function showMeter(model) {
  const { digits = "", decimals = 0, measures = null, unit = null, may_fall = false } = model ?? {};
  whenChanged("scale", [digits, decimals, measures, unit, may_fall], () => {
    fields.digits.value = digits;
    fields.decimals.value = decimals;
    fields.unit.value = offerUnit(measures, unit);
    fields.may_fall.checked = may_fall;
  });
}
