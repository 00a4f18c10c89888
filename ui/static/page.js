// Posts the page's forms, and puts the parts that come back in place of those with the same id.

import { isPress, onCell } from "./cells.js";
import { morph } from "./morph.js";
import { ask, server } from "./server.js";

const POLL = 400; // milliseconds
const $ = (selector) => document.querySelector(selector);
const isLive = () => $("#state").hasAttribute("data-live");

function show(html) {
  const wasLive = isLive();
  const parts = document.createElement("template");
  parts.innerHTML = html;
  for (const part of [...parts.content.children]) {
    const old = document.getElementById(part.id); // the user may have moved on from it
    if (old) morph(old, part);
  }
  markSteps();
  if (wasLive && !isLive()) arrive();
}

function markSteps() {
  const current = $("#records").dataset.steps.split(" ");
  for (const step of document.querySelectorAll("#plan .box, .dot")) {
    step.setAttribute("aria-pressed", current.includes(step.dataset.step));
    if (step.matches(".box")) {
      step.setAttribute("role", "button");
      step.setAttribute("tabindex", 0);
    }
  }
}

function close() {
  $("#closed").hidden = false;
  $("main").inert = $("#state").inert = $("#show-runs").disabled = true;
  scrollTo(0, 0);
}

// Resolves to whether the answer was shown. A refusal goes to the form's <output>.
async function post(action, fields = {}, form = $("#go")) {
  const reply = await ask(action, fields);
  const output = form.querySelector("output");
  $("#lost").hidden = !server.isLost || server.isClosed;
  if (server.isClosed) close();
  if (reply.refusal || reply.html) output.textContent = reply.refusal ?? "";
  if (reply.refusal && action !== "job") output.scrollIntoView({ block: "nearest" });
  if (reply.html) show(reply.html);
  return Boolean(reply.html);
}

const waits = new Map(); // for each card, how many answers are still to come

async function working(card, task) {
  const count = (more) => waits.set(card, (waits.get(card) ?? 0) + more).get(card);
  count(1);
  card.setAttribute("aria-busy", true);
  try {
    return await task;
  } finally {
    if (!count(-1)) card.removeAttribute("aria-busy");
  }
}

async function submit(form, fields) {
  const action = form.getAttribute("action");
  const card = action === "findings" ? $("#diagnose") : (form.closest(".card") ?? form);
  if (action === "findings") {
    if (card.hasAttribute("aria-busy")) return;
    card.scrollIntoView({ block: "nearest" });
  }
  for (const output of document.querySelectorAll("output")) output.textContent = "";
  const focused = document.activeElement;
  if (!(await working(card, post(action, fields, form)))) return;
  if (!form.hasAttribute("data-keep")) form.reset();
  if (action === "findings") {
    $("#findings").focus({ preventScroll: true });
    $("#diagnose").scrollIntoView();
  } else if (action === "records") {
    const { trail } = $("#records").dataset;
    if (trail !== history.state) history.pushState(trail, "");
    const isKept = focused.isConnected && !focused.disabled && !focused.matches(".pick, .dot");
    const isTyping = document.activeElement !== focused && document.activeElement.matches("input");
    if (!isKept && !isTyping) $("#records-title").focus({ preventScroll: true });
    $("#records").scrollIntoView({ block: "nearest" });
  } else if (action === "derivation") {
    $("#derivation-title")?.focus({ preventScroll: true });
    $("#derivation section")?.scrollIntoView({ block: "nearest" });
  } else if (action === "guards") {
    $(".guard:last-child").scrollIntoView({ block: "nearest" }); // it is below a page of records
  } else if (!focused.isConnected) {
    // Never a button of the next crash, which a second Enter would answer unseen.
    const next = card.isConnected ? card : ($("#crashes article") ?? $("#records-title"));
    next.tabIndex = -1;
    next.focus({ preventScroll: true });
  }
}

async function restore() {
  const back = (trail) => working($("#records"), post("records", { trail }));
  if (await back(history.state ?? "")) return;
  if (history.state && !server.isLost && $("#go output").value) await back("");
}

// On loading, when the job ends, and when the server answers again.
function arrive() {
  restore(); // not waited for: the rows of a DataFrame need a JVM, and stored findings do not
  if (isLive() || $("#diagnose").hasAttribute("aria-busy")) return;
  working($("#diagnose"), post("findings", {}, $("#diagnose form")));
}

async function poll() {
  while (!server.isClosed) {
    const wasLost = server.isLost;
    if (isLive() || wasLost) await post("job", {}, $("#state"));
    if (wasLost && !server.isLost) arrive();
    await new Promise((resolve) => setTimeout(resolve, POLL));
  }
}

function chooseBox(event) {
  const box = event.target.closest("#plan .box");
  if (box && isPress(event)) {
    event.preventDefault();
    submit($("#go"), { trail: JSON.stringify([["step", Number(box.dataset.step)], 0]) });
  }
}

// By a second click or a repeated key, another button may have taken the place of the first.
function ignoreRepeat(event) {
  const isRepeat = event.detail > 1 || (event.repeat && event.key === "Enter");
  if (isRepeat && event.target.closest("button:not(.pager *)")) event.preventDefault();
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const question = event.submitter?.dataset.confirm;
  if (!question || confirm(question)) {
    submit(event.target, new FormData(event.target, event.submitter));
  }
});
for (const type of ["click", "keydown"]) {
  document.addEventListener(type, chooseBox);
  document.addEventListener(type, ignoreRepeat);
}
document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" && target.closest("#derivation")) $("td[aria-selected]")?.focus();
});
onCell((fields) => submit($("#derive"), fields));
addEventListener("popstate", restore);
$("#show-runs").addEventListener("click", () => post("runs", {}, $("#state")));
$(".skip").addEventListener("click", (event) => {
  event.preventDefault(); // a fragment would be a place in the history, without a trail
  $("#records-title").focus();
});

markSteps();
arrive();
poll();
