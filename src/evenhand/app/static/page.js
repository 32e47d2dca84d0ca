// The server draws every screen, and the forms work without this file. It spares the reloads, and shows progress.
"use strict";

const byId = (id) => document.getElementById(id);
const POLL_MILLISECONDS = 250;

// Steps are sent one at a time. An input that was touched after its form was sent keeps what the user gave it.
let steps = Promise.resolve();
let waiting = 0;
let touched = new Set();
let watched = null;

function queue(step) {
  waiting += 1;
  byId("main").setAttribute("aria-busy", "true");
  steps = steps
    .then(step)
    .then(() => (byId("offline").hidden = true), () => (byId("offline").hidden = false))
    .then(() => --waiting || byId("main").removeAttribute("aria-busy"));
}

function send(action) {
  queue(async () => {
    const form = byId("audit");
    const body = new URLSearchParams(new FormData(form));
    if (action) body.set("_action", action);
    touched = new Set();
    const answer = await fetch(form.action, { method: "POST", body });
    if (!answer.ok) throw new Error(answer.statusText);
    redraw(await answer.text(), action);
    history.replaceState(null, "", answer.url);
  });
}

function redraw(html, action) {
  const page = new DOMParser().parseFromString(html, "text/html");
  page.querySelectorAll("noscript").forEach((each) => each.remove());
  const known = new Set(document.querySelectorAll("[data-news]"));
  const focused = document.activeElement;
  const near = focused.parentElement?.closest(".field.values, .card");
  patchChildren(byId("main"), page.getElementById("main"));
  if (document.activeElement !== focused) {
    (byId(focused.id) ?? near?.querySelector("input"))?.focus({ preventScroll: true });
  }
  if (document.activeElement.dataset.says) byId("spoken").textContent = document.activeElement.dataset.says;
  const news = [...document.querySelectorAll("[data-news]")].filter((each) => !known.has(each)).pop();
  // The eye is led only where the user is waiting for an outcome, and never out of a field that they are filling in.
  const isWaiting = /^(run|answer|cancel|read)/.test(action ?? "") || (watched && !focused.matches("input, select, textarea"));
  if (isWaiting) attend(news ?? byId("trouble"));
  else if (news) byId("spoken").textContent = news.dataset.news;
  watch();
}

function attend(news) {
  const mistake = document.querySelector("[data-mistake]");
  if (mistake && !byId("question")) showField(byId(mistake.dataset.mistake));
  else if (news) {
    news.focus({ preventScroll: true });
    const isBeside = getComputedStyle(byId("audit")).display === "grid";
    (isBeside || news.closest("#source") ? document.body : news).scrollIntoView();
  }
  if (news) byId("spoken").textContent = news.dataset.news;
}

function showField(field) {
  for (let fold = field; (fold = fold.parentElement.closest("details")); ) fold.open = true;
  (field.querySelector("[aria-invalid]") ?? field.querySelector("input, select, textarea"))?.focus({ preventScroll: true });
  (field.querySelector("[data-mistake]") ?? field).scrollIntoView({ block: "center" });
}

// Change only what differs, so that focus, scrolling, open folds and the report stay as they are.
function patchChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const ids = new Set(wanted.map((node) => node.id));
  for (const node of [...old.childNodes]) if (node.id && !ids.has(node.id)) node.remove();
  const spare = [...old.childNodes];
  const pairs = wanted.map((node) => {
    const at = spare.findIndex((each) => each.nodeName === node.nodeName && each.id === node.id);
    return [at < 0 ? null : spare.splice(at, 1)[0], node];
  });
  spare.forEach((node) => node.remove());
  let last = null;
  for (const [kept, node] of pairs) {
    const isInOrder = kept && (!last || last.compareDocumentPosition(kept) & Node.DOCUMENT_POSITION_FOLLOWING);
    // Text is moved around an element, since an element that is moved loses its focus.
    if (node.nodeType === Node.TEXT_NODE || !isInOrder) old.insertBefore(kept ?? node, last ? last.nextSibling : old.firstChild);
    if (kept) patch(kept, node);
    last = kept ?? node;
  }
}

function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("iframe, progress, #busy-share") || touched.has(old)) return;
  const { value, checked } = fresh;
  // A fold is the user's to open and close, until it gains a choice or holds a mistake.
  const opens = fresh.open && (("hasChoices" in fresh.dataset && !("hasChoices" in old.dataset)) || fresh.querySelector("[data-mistake]"));
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") old.open ||= Boolean(opens);
    else if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
  patchChildren(old, fresh);
  if (old.matches("[type=checkbox], [type=radio]")) old.checked = checked;
  else if (old.matches("select") || (old.matches("[type=text], textarea") && old.value.trim() !== value)) old.value = value;
}

function watch() {
  clearTimeout(watched);
  watched = byId("busy") && setTimeout(poll, POLL_MILLISECONDS);
}

async function poll() {
  const busy = byId("busy");
  try {
    const state = await (await fetch(busy.dataset.progress)).json();
    if (!busy.isConnected) return;
    if (!state.busy) return send();
    const bar = busy.querySelector("progress");
    if (state.share > 0 && state.share < 1) bar.value = state.share;
    else bar.removeAttribute("value");
    byId("busy-share").textContent = bar.position < 0 ? "Working…" : `${Math.round(100 * state.share)}% of the file read`;
    watch();
  } catch {
    byId("offline").hidden = false;
  }
}

function upload(input, file) {
  const isTooLarge = file.size > Number(input.dataset.most);
  byId("file-refusal").textContent = isTooLarge ? input.dataset.tooLarge : "";
  input.value = "";
  if (isTooLarge) return;
  queue(() => new Promise((resolve, reject) => {
    const [request, body, dialog] = [new XMLHttpRequest(), new FormData(), byId("sending")];
    const timer = setTimeout(() => dialog.showModal(), 400);
    body.set("file", file);
    dialog.onclose = () => request.abort();
    request.upload.onprogress = (event) => (dialog.querySelector("progress").value = event.loaded / event.total);
    request.onload = () => {
      if (request.status === 200) return location.assign(request.responseURL);
      const page = new DOMParser().parseFromString(request.responseText, "text/html");
      byId("file-refusal").textContent = (page.getElementById("file-refusal") ?? page.body).textContent;
    };
    request.onerror = reject;
    request.onloadend = () => {
      clearTimeout(timer);
      dialog.close();
      resolve();
    };
    request.open("POST", input.form.action);
    request.send(body);
  }));
}

function fit(frame) {
  const { body } = frame.contentDocument;
  const resize = () => (frame.style.height = `${Math.ceil(body.getBoundingClientRect().height) + 4}px`);
  new frame.contentWindow.ResizeObserver(resize).observe(body);
}

document.addEventListener("input", ({ target }) => {
  if (target.type !== "file") touched.add(target);
  if (target.type === "search" && waiting < 2) send();
});

document.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    if (target.files.length) upload(target, target.files[0]);
  } else if (target.form?.id === "audit") send();
});

document.addEventListener("submit", (event) => {
  if (event.target.id !== "audit") return;
  event.preventDefault();
  if (!event.submitter?.hasAttribute("aria-disabled")) send(event.submitter?.value || undefined);
});

document.addEventListener("click", (event) => {
  const { target } = event;
  if (target.id === "print") byId("report").contentWindow.print();
  else if (target.dataset.copy) {
    navigator.clipboard.writeText(byId(target.dataset.copy).textContent).then(() => {
      target.textContent = byId("spoken").textContent = "Copied";
      setTimeout(() => (target.textContent = "Copy"), 2000);
    });
  } else if (target.matches("#trouble a")) {
    event.preventDefault();
    showField(byId(target.hash.slice(1)));
  }
});

document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  upload((file.name.endsWith(".toml") && byId("options-file")) || byId("file"), file);
});

document.addEventListener("load", ({ target }) => target.id === "report" && fit(target), true);
if (byId("report")?.contentDocument?.querySelector("main")) fit(byId("report"));
document.querySelectorAll("noscript").forEach((each) => each.remove());
watch();
