// "Which is this?", for what it was least sure of; and how often it has been right.
import { $, count, whenChanged } from "./device.js";
import { areEventsInUse, learnFrom } from "./lists.js";

let asked = null; // the question on show, which stays until it is answered or gone

function choice(text, action, body) {
  const button = Object.assign(document.createElement("button"), { textContent: text });
  button.onclick = () => learnFrom(action, body);
  return button;
}

function ask(question, { labels, job }) {
  $("asking").hidden = !question;
  if (!question) return;
  const { id, region } = question;
  $("asked").src = `questions/${id}.webp`;
  $("which").textContent = `Which is this${region ? `, in ${region}` : ""}?`;
  const none = job === "defect" ? "Not good" : labels.length > 1 ? "None of these" : "Something else";
  const answers = [...labels.map((label) => [label, label]), [none, null]].map(([text, label]) => choice(text, "answer", { question: id, label }));
  $("choices").replaceChildren(...answers, Object.assign(choice("Skip", "skip", { question: id }), { className: "quiet" }));
}

export function showQuestions({ model, questions, were_right }) {
  if (areEventsInUse()) return; // which lie below
  $("questions").hidden = model.job === "meter" || !model.labels.length;
  asked = questions.find((each) => each.id === asked?.id) ?? [...questions].sort((one, other) => other.doubt - one.doubt)[0];
  whenChanged("question", [asked?.id, model.labels], () => ask(asked, model));
  $("waiting").textContent = questions.length ? `${count(questions.length, "question")} waiting.` : "None now. It keeps what it was least sure of.";
  const right = were_right.filter(Boolean).length;
  $("tally").textContent = were_right.length ? `It had ${right} of your last ${count(were_right.length, "answer")} right.` : "";
}
