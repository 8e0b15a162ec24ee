// Talking to the device, and to the user. Labels reach the page only through textContent and value.
export const $ = (id) => document.getElementById(id);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

const ANSWER_MS = 4000; // a device that takes longer to give its state has hung
const NEEDS_TOKEN = 401;
const NEEDS_CONFIRMATION = 409;
const NEW_LINK = "Open the new link that the device printed";
// No other site can send this header. It names the tab, which can undo only its own changes.
const HEADERS = { "X-Edgeshot": crypto.getRandomValues(new Uint32Array(2)).join("-") };
const SETTLING_MS = 700; // longer than a double tap, and than the wait for the next state

export async function get(path) {
  const response = await fetch(path, { headers: HEADERS, signal: AbortSignal.timeout(ANSWER_MS) });
  if (response.status === NEEDS_TOKEN) throw new Error(NEW_LINK);
  if (!response.ok) throw new Error();
  return response;
}
export const troubleOf = (error) => (error.message === NEW_LINK ? NEW_LINK : "No connection to the device");

export function say(text, failed = false) {
  $("message").textContent = text;
  $("message").classList.toggle("failed", failed);
}

// If the device wants a change confirmed, the user is asked, with `yes` on the button.
export async function act(action, body = {}, yes = "Go on") {
  try {
    const response = await fetch(`api/${action}`, { method: "POST", headers: HEADERS, body: JSON.stringify(body), keepalive: action === "cancel" });
    if (response.status === NEEDS_TOKEN) throw new Error(NEW_LINK);
    const answer = await response.json();
    if (response.status === NEEDS_CONFIRMATION) {
      if (await ask(answer.message, yes)) return act(action, { ...body, confirmed: true });
      answer.message = "Nothing was changed.";
    }
    say(answer.message, !response.ok && response.status !== NEEDS_CONFIRMATION);
    return { ...answer, ok: response.ok };
  } catch (error) {
    say(`${troubleOf(error)}.`, true);
    return { ok: false };
  }
}

// For a change that puts another button under the finger: a second tap must not land on that one.
export async function actOnce(...request) {
  const pause = (inert) => ($("learnt").inert = $("undo").inert = inert);
  pause(true);
  await act(...request);
  await sleep(SETTLING_MS);
  pause(false);
}

// Gives true or false; or with a `text` to start from, what was typed.
export function ask(question, yes, text) {
  $("question").textContent = question;
  $("yes").textContent = yes;
  Object.assign($("answer"), { hidden: text === undefined, value: text ?? "" });
  $("confirm").returnValue = "no";
  $("confirm").showModal();
  return new Promise((resolve) => {
    $("confirm").onclose = () => resolve($("confirm").returnValue === "yes" && (text === undefined || $("answer").value.trim()));
  });
}

const shown = {};
export function whenChanged(key, value, show) {
  const text = JSON.stringify(value);
  if (shown[key] !== text) show(value);
  shown[key] = text;
}

export function place(element, box) {
  const [left, top, width, height] = box.map((share) => `${100 * share}%`);
  Object.assign(element.style, { left, top, width, height });
  return element;
}

// Whether a kind, as the state describes it, has one of the abilities in model/kind.py.
export const has = (kind, ability) => Boolean(kind?.abilities.includes(ability));
