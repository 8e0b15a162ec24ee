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
const MOST_PICTURES = 5; // in a question
const LOST_MS = 2500; // a request of which the device has long known nothing will get no answer

const requests = new Map(); // that await their answers, by id: { stop, known }, where `known` is a time
let isPassing = false; // whether the message is of an outage, and ends with it

export async function get(path) {
  const response = await fetch(path, { headers: HEADERS, signal: AbortSignal.timeout(ANSWER_MS) });
  if (response.status === NEEDS_TOKEN) throw new Error(NEW_LINK);
  if (!response.ok) throw new Error();
  return response;
}
export const troubleOf = (error) => (error.message === NEW_LINK ? NEW_LINK : "No connection to the device");

// `underWay` is the requests that the device is working on, or nothing if it did not answer.
export function dropLostRequests(underWay) {
  for (const [id, request] of requests) {
    if (underWay?.includes(id)) request.known = performance.now();
    else if (performance.now() - request.known > LOST_MS) request.stop.abort();
  }
}

export function say(text, failed = false) {
  $("message").textContent = text;
  $("message").classList.toggle("failed", failed);
  $("grow").hidden = true;
  isPassing = failed && $("frame").classList.contains("stale");
}
export const endOutage = () => isPassing && say("");

// If the device wants a change confirmed, the user is asked, with `yes` on the button.
export async function act(action, body = {}, yes = "Go on") {
  const id = `${Math.random()}`;
  const stop = new AbortController();
  requests.set(id, { stop, known: performance.now() });
  try {
    const request = { method: "POST", headers: HEADERS, body: JSON.stringify(body), keepalive: action === "cancel", signal: stop.signal };
    const response = await fetch(`api/${action}?id=${id}`, request);
    if (response.status === NEEDS_TOKEN) throw new Error(NEW_LINK);
    const answer = await response.json();
    if (response.status === NEEDS_CONFIRMATION) {
      if (await ask(answer.message, yes)) return act(action, { ...body, confirmed: true });
      answer.message = "Nothing was changed.";
    }
    say(answer.message, !response.ok && response.status !== NEEDS_CONFIRMATION);
    $("grow").hidden = !answer.can_grow;
    if (answer.in_the_way?.length) await offerToRemove(answer);
    return { ...answer, ok: response.ok };
  } catch (error) {
    say(`${troubleOf(error)}, so that may not have been saved.`, true);
    isPassing = true;
    return { ok: false };
  } finally {
    requests.delete(id);
  }
}

async function offerToRemove({ label, in_the_way }) {
  const pictures = in_the_way.slice(0, MOST_PICTURES).map((id) => Object.assign(new Image(), { src: `examples/${id}.png`, alt: "What it ignores" }));
  const question = `It was told to ignore this, which keeps “${label}” silent. Stop ignoring it?`;
  if (await ask(question, "Stop ignoring it", undefined, pictures)) await act("remove", { examples: in_the_way });
}

// For a change that puts another button under the finger: a second tap must not land on that one.
export async function actOnce(...request) {
  const pause = (inert) => ($("learnt").inert = $("undo").inert = inert);
  pause(true);
  const answer = await act(...request);
  await sleep(SETTLING_MS);
  pause(false);
  return answer;
}

// Gives true or false; or with a `text` to start from, what was typed.
export function ask(question, yes, text, pictures = []) {
  $("meant").replaceChildren(...pictures);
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
