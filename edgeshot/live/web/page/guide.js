// Choosing a job, and the few steps from there to its first live answer.
import { $, act, whenChanged } from "./device.js";

const GOOD_PICTURES = 5; // that the guide asks for; three are the fewest that work
const examplesIn = (model) => Object.values(model?.examples ?? {}).reduce((sum, number) => sum + number, 0);
const hasAnswered = ({ events }) => events.some((each) => each.label !== null);
// Each step is what to do, and how to know that it has been done. After the last comes what it means.
const PATHS = {
  gesture: [
    ["Name the gesture and tap Hands-free. Step back, and do it when the count ends.", ({ model }) => model.labels.length],
    ["Now do it again, and watch the picture.", hasAnswered],
    "That was its first answer. To cut false ones, let it listen to the room, below.",
  ],
  state: [
    ["Name the state that is in view now, such as “shut”, and tap Learn this.", ({ model }) => model.labels.length],
    ["Change it, name the new state, and tap Learn this.", ({ model }) => model.labels.length > 1],
    ["Leave it so for a moment, and watch the picture.", ({ seeing }) => seeing.length],
    "That is its live answer. As the light changes, it will ask you about pictures, below.",
  ],
  thing: [
    ["Put the thing in view, and drag a box around it on the picture. Name it, and tap Learn this.", ({ model }) => model.labels.length],
    ["Move it, and watch its box follow.", ({ found }) => found.length],
    "That box is its live answer. Take the thing away, and tap Ignore this to show it the empty scene.",
  ],
  defect: [
    [({ model }) => `Show it a good one that fills most of the picture, and tap Learn this. Then another, up to ${GOOD_PICTURES}: it has ${examplesIn(model)}.`, ({ model }) => examplesIn(model) >= GOOD_PICTURES],
    ["Now show it a bad one.", ({ found }) => found.length],
    "The red box is where it is least like the good ones. If that one was good, tap Learn this.",
  ],
  meter: [
    ["Check the marks on the picture, and drag any that is out. Then tap Read it.", ({ model }) => model?.job === "meter"],
    ["Wait for a reading. If none comes, move the marks, or teach it the reading.", hasAnswered],
    "That is its reading. Compare it with the meter.",
  ],
};
const INVITATIONS = {
  gone: "The model's file has been deleted. Start again with:",
  unreadable: "The model's file is damaged. Start again with:",
};

// `pending` is a job whose model is made only once the picture has been marked. `reached` is the step of the
// `guided` job's path, if that was begun in this tab; it never goes back. All three outlast a reload.
let { pending = null, reached = null, guided = null } = JSON.parse(sessionStorage.guide ?? "{}");

// `onChoice` is called at once, since the next tap may come before the next state.
function jobButton([name, { title, such_as }], onChoice) {
  const button = document.createElement("button");
  button.append(title, Object.assign(document.createElement("small"), { textContent: such_as }));
  button.name = name;
  button.onclick = async () => {
    pending = name === "meter" ? name : null;
    $("choose").open = false;
    onChoice();
    if (!pending && !(await act("create", { job: name }, "Start again")).ok) $("choose").open = true;
  };
  return button;
}

function showStep(state, job, isEmpty) {
  const path = PATHS[job] ?? [];
  if (job !== guided || (isEmpty && reached === null)) [guided, reached] = [job, isEmpty ? 0 : null];
  while (reached !== null && reached < path.length - 1 && path[reached][1](state)) reached++;
  $("guide").hidden = reached === null || !path.length;
  if ($("guide").hidden) return;
  const isOver = reached === path.length - 1;
  const text = isOver ? path[reached] : path[reached][0];
  $("step").textContent = isOver ? "Done" : `Step ${reached + 1} of ${path.length - 1}`;
  $("advice").textContent = typeof text === "function" ? text(state) : text;
  $("finished").hidden = !isOver;
}

$("finished").onclick = () => (reached = null);

// Gives the job on show, which may have no model yet.
export function showGuide(state, onChoice) {
  const { model, jobs, trouble } = state;
  if (pending === model?.job || model?.labels.length) pending = null;
  const job = pending ?? model?.job;
  const isEmpty = Boolean(pending) || (job === "meter" ? !hasAnswered(state) : !model?.labels.length);
  whenChanged("jobs", jobs, () => $("jobs").replaceChildren(...Object.entries(jobs).map((each) => jobButton(each, onChoice))));
  for (const button of $("jobs").children) button.hidden = button.name === job;
  $("choose").hidden = Boolean(model?.labels.length);
  whenChanged("chosen", Boolean(job), (isChosen) => ($("choose").open = !isChosen));
  $("invitation").textContent = INVITATIONS[trouble] ?? (job ? "Choose another job" : "What should it learn?");
  showStep(state, job, isEmpty);
  whenChanged("guide", { pending, reached, guided }, (own) => (sessionStorage.guide = JSON.stringify(own)));
  return job;
}
