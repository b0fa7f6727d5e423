const form = document.querySelector("form");
const byId = (id) => document.getElementById(id);
let pending = new AbortController();

// An old verdict must never stand beside a new text, nor a late reply replace a newer one.
function forgetOutcome() {
  pending.abort();
  pending = new AbortController();
  byId("outcome").hidden = true;
  byId("problem").textContent = byId("progress").textContent = "";
}

function onInput() {
  forgetOutcome();
  const tables = [...byId("files").files].some((file) => /\.(csv|tsv|jsonl|ndjson)$/i.test(file.name));
  byId("table-options").hidden = !tables;
}

async function fetchReport(signal) {
  const size = [...byId("files").files].reduce((sum, file) => sum + file.size, 0);
  if (size > form.dataset.maxBody) throw new Error(`the files may hold at most ${form.dataset.maxBody / 1e6} MB`);
  const token = byId("token")?.value.trim();
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(form.action, { method: "POST", body: new FormData(form), headers, signal }).catch(() => {
    throw new Error("the service did not answer");
  });
  if (reply.ok) return reply.text();
  const refusal = await reply.json().catch(() => ({ error: `the service answered ${reply.status}` }));
  throw new Error(refusal.error);
}

function show(page) {
  const report = new DOMParser().parseFromString(page, "text/html");
  const stamp = Object.assign(document.createElement("p"), { className: "note" });
  stamp.textContent = report.querySelector(".masthead span").textContent;
  byId("report").replaceChildren(...report.querySelector("main").children, stamp);
  URL.revokeObjectURL(byId("save").href);
  byId("save").href = URL.createObjectURL(new Blob([page], { type: "text/html" }));
  byId("outcome").hidden = false;
  byId("outcome").focus({ preventScroll: true });
  byId("outcome").scrollIntoView();
}

form.addEventListener("input", onInput);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  forgetOutcome();
  const { signal } = pending;
  byId("progress").textContent = "Checking…";
  try {
    show(await fetchReport(signal));
  } catch (error) {
    if (signal.aborted) return;
    byId("problem").textContent = `Not checked: ${error.message}`;
  }
  byId("progress").textContent = "";
});
byId("clear").addEventListener("click", () => {
  for (const id of ["text", "files", "column"]) byId(id).value = "";
  onInput();
  byId("text").focus();
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dragging", type === "dragover");
    if (type !== "drop") return;
    byId("files").files = event.dataTransfer.files;
    onInput();
    form.requestSubmit();
  });
}
