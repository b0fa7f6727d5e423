// The form: checking, showing the outcome, and keeping both over Back and reload.
const form = document.forms[0];
const textBoxes = [...form.querySelectorAll("textarea")];
let pending = new AbortController();
let adding; // files that are still on their way into the list

// The tab's own storage, which may be full or switched off.
function keep(name, value) {
  try {
    sessionStorage.removeItem(name);
    if (value) sessionStorage.setItem(name, value);
    return true;
  } catch {
    return false;
  }
}

function kept(name) {
  try {
    return sessionStorage.getItem(name) ?? "";
  } catch {
    return "";
  }
}

const keepTexts = () => textBoxes.map((box) => keep(box.id, box.value)).every(Boolean);

// An old verdict must never stand beside a new text, nor a late reply replace a newer one.
function forgetOutcome() {
  pending.abort();
  pending = new AbortController();
  keep("outcome", "");
  byId("outcome").hidden = byId("waiting").hidden = true;
  byId("problem").textContent = "";
  byId("report").replaceChildren();
  for (const link of byId("downloads").querySelectorAll("a")) URL.revokeObjectURL(link.href);
  byId("downloads").replaceChildren();
}

function complain(error) {
  byId("problem").textContent = `Not checked: ${error.message}.`;
  byId("problem").focus({ preventScroll: true });
  byId("problem").scrollIntoView({ block: "nearest" });
}

function showProgress(sent) {
  byId("progress").textContent = sent < 1 ? "Sending…" : "Reading and checking…";
  if (sent < 1) byId("bar").value = sent;
  else byId("bar").removeAttribute("value");
}

async function requireSendable() {
  await adding;
  const size = sizeOf(chosen) + new Blob(textBoxes.map((box) => box.value)).size;
  if (size > form.dataset.maxBody)
    throw new Error(`this is ${inBytes(size)}, and the service takes ${form.dataset.maxBody / 1e6} MB at a time; remove some of it`);
  for (const { path, file } of chosen)
    if (!(await isReadable(file))) throw new Error(`“${path}” was changed or moved after you chose it; choose it again`);
  await offerColumns();
  const table = awaitingColumns();
  if (table) throw new Error(`tick the columns to check under “${table.path}”`);
}

async function check() {
  forgetOutcome();
  const [{ signal }, started] = [pending, Date.now()];
  byId("elapsed").textContent = "";
  const clock = setInterval(() => {
    if (!signal.aborted) byId("elapsed").textContent = `${Math.round((Date.now() - started) / 1000)} s`;
  }, 1000);
  showProgress(0);
  byId("waiting").hidden = false;
  byId("waiting").scrollIntoView({ block: "nearest" });
  try {
    await requireSendable();
    signal.throwIfAborted();
    const body = new FormData();
    body.append("from_page", "yes");
    for (const box of textBoxes) body.append(box.name, box.value);
    appendFiles(body);
    const outcome = { ...(await post(form.action, body, signal, showProgress)), files: chosen.length };
    byId("waiting").hidden = true;
    show(outcome);
    const isKept = keepTexts() && keep("outcome", JSON.stringify(outcome));
    byId("kept").textContent = isKept ? "" : "This tab cannot keep so large a result over a reload. Save it if you need it.";
    byId("outcome").focus({ preventScroll: true });
    byId("outcome").scrollIntoView();
  } catch (error) {
    if (signal.aborted) return;
    byId("waiting").hidden = true;
    complain(error);
  } finally {
    clearInterval(clock);
  }
}

function show({ report, downloads }) {
  const page = new DOMParser().parseFromString(report, "text/html");
  const stamp = Object.assign(document.createElement("p"), { className: "note" });
  stamp.textContent = page.querySelector(".masthead span").textContent;
  byId("report").replaceChildren(...page.querySelector("main").children, stamp);
  offerDownload("Save this report", "watermark-report.html", new Blob([report], { type: "text/html" }));
  for (const { label, name, base64 } of downloads) {
    const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
    offerDownload(label, name, new Blob([bytes], { type: "application/octet-stream" }));
  }
  byId("outcome").hidden = false;
}

function offerDownload(label, name, contents) {
  const link = { className: "button", textContent: label, download: name, href: URL.createObjectURL(contents) };
  byId("downloads").append(Object.assign(document.createElement("a"), link));
}

// Says whether all is ready for a check.
async function take(finding, excluded) {
  forgetOutcome();
  try {
    const found = await finding;
    if (!found.length) throw new Error("the folder holds no files");
    await addFiles(found, excluded);
  } catch (error) {
    complain(error);
    return false;
  }
  await offerColumns().catch(() => {}); // a check asks again, and then says what went wrong
  const table = awaitingColumns();
  table?.row.scrollIntoView({ block: "nearest" });
  return !table;
}

form.addEventListener("input", (event) => event.target.type === "file" || forgetOutcome());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  check();
});
for (const input of form.querySelectorAll("input[type=file]")) {
  input.addEventListener("change", () => {
    const found = [...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
    input.value = "";
    if (found.length || input.webkitdirectory) adding = take(found, input.name === "exclude");
  });
}
byId("token")?.addEventListener("change", () => offerColumns().catch(() => {}));
byId("stop").addEventListener("click", () => {
  forgetOutcome();
  byId("check").focus();
});
byId("clear").addEventListener("click", () => {
  for (const box of textBoxes) box.value = "";
  [...chosen].forEach(removeFile);
  sumUp();
  forgetOutcome();
  keepTexts();
  byId("text").focus();
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, async (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type !== "drop") return;
    const excluded = Boolean(event.target.closest?.("#supplied[open]"));
    adding = take(droppedFiles(event.dataTransfer), excluded);
    if ((await adding) && !excluded) form.requestSubmit();
  });
}

addEventListener("pagehide", keepTexts);
for (const box of textBoxes) box.value = kept(box.id);
if (kept("exclude")) byId("supplied")?.setAttribute("open", "");
if (kept("outcome")) {
  const outcome = JSON.parse(kept("outcome"));
  show(outcome);
  if (outcome.files) byId("kept").textContent = "This is the result of your last check. To check its files again, choose them again.";
}
