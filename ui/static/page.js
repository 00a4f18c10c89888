// Posts the page's forms, and puts the parts that come back in place of those with the same id.

const POLL = 400; // milliseconds
const $ = (selector) => document.querySelector(selector);
const isLive = () => $("#state").hasAttribute("data-live");
const asked = {}; // how often each action was posted, so that a late answer can be dropped
let closed = false;

// Changes as little as it can, so that focus, scrolling and half-typed text survive.
function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.matches("output")) return;
  const isUsers = (name) => name === "open" || (old.matches(".box") && name === "tabindex");
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isUsers(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isUsers(name)) old.setAttribute(name, value);
  }
  const children = [...fresh.childNodes];
  const ids = new Set(children.map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  let cursor = old.firstChild;
  for (const child of children) {
    let match = cursor;
    while (child.id && match && match.id !== child.id) match = match.nextSibling;
    if (match?.nodeName !== child.nodeName || match.id !== child.id) {
      old.insertBefore(child, cursor);
      continue;
    }
    while (cursor !== match) cursor = drop(cursor);
    cursor = match.nextSibling;
    morph(match, child);
  }
  while (cursor) cursor = drop(cursor);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

function show(html) {
  const wasLive = isLive();
  const parts = document.createElement("template");
  parts.innerHTML = html;
  for (const part of [...parts.content.children]) morph(document.getElementById(part.id), part);
  markSteps();
  if (wasLive && !isLive()) arrive();
}

function markSteps() {
  const current = $("#records").dataset.steps.split(" ");
  for (const step of document.querySelectorAll("[data-step]")) {
    step.setAttribute("aria-pressed", current.includes(step.dataset.step));
    if (step.matches(".box")) {
      step.setAttribute("role", "button");
      step.setAttribute("tabindex", 0);
    }
  }
}

function close() {
  closed = true;
  $("#closed").hidden = false;
  $("main").inert = $("#state").inert = $("#show-runs").disabled = true;
  scrollTo(0, 0);
}

// Resolves to whether the answer was shown. A refusal goes to the form's <output>.
async function post(action, fields = {}, form = $("#go")) {
  const turn = (asked[action] = (asked[action] ?? 0) + 1);
  let reply;
  try {
    const body = new URLSearchParams(fields);
    const response = await fetch(action + location.search, { method: "POST", body });
    reply = response.ok ? await response.json() : { refusal: response.statusText };
    if (response.status === 403) reply = { closed: true }; // another server has the port now
  } catch {
    reply = { closed: true };
  }
  if (reply.closed) close();
  if (closed || turn !== asked[action]) return false;
  if (reply.refusal) {
    const output = form.querySelector("output");
    output.textContent = reply.refusal;
    if (action !== "job") output.scrollIntoView({ block: "nearest" });
    return false;
  }
  show(reply.html);
  return true;
}

async function working(card, task) {
  card.setAttribute("aria-busy", true);
  try {
    return await task;
  } finally {
    card.removeAttribute("aria-busy");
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
    if (!isKept) $("#records-title").focus({ preventScroll: true });
    $("#records").scrollIntoView({ block: "nearest" });
  } else if (action === "guards") {
    $(".guard:last-child").scrollIntoView({ block: "nearest" }); // it is below a page of records
  } else if (!focused.isConnected) {
    ($("#crashes button") ?? $("#records-title")).focus({ preventScroll: true });
  }
}

async function restore() {
  const back = (trail) => working($("#records"), post("records", { trail }));
  if (!(await back(history.state ?? "")) && history.state && $("#go output").value) await back("");
}

// On loading, and when the job ends.
function arrive() {
  restore(); // not waited for: the rows of a DataFrame need a JVM, and stored findings do not
  if (!isLive()) working($("#diagnose"), post("findings", {}, $("#diagnose form")));
}

async function poll() {
  while (isLive() && !closed) {
    await new Promise((resolve) => setTimeout(resolve, POLL));
    if (!closed) await post("job", {}, $("#state"));
  }
}

function chooseBox(event) {
  const box = event.target.closest(".box");
  if (box && (event.type === "click" || event.key === "Enter" || event.key === " ")) {
    event.preventDefault();
    submit($("#go"), { trail: JSON.stringify([["step", Number(box.dataset.step)], 0]) });
  }
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const question = event.submitter?.dataset.confirm;
  if (!question || confirm(question)) {
    submit(event.target, new FormData(event.target, event.submitter));
  }
});
document.addEventListener("click", chooseBox);
document.addEventListener("keydown", chooseBox);
addEventListener("popstate", restore);
$("#show-runs").addEventListener("click", () => post("runs", {}, $("#state")));
$(".skip").addEventListener("click", (event) => {
  event.preventDefault(); // a fragment would be a place in the history, without a trail
  $("#records-title").focus();
});

markSteps();
arrive();
poll();
