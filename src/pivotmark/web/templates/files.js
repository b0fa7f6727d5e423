// The list of files to check, and the choice of each table's columns.
const MAY_HOLD_TABLES = /\.(csv|tsv|xlsx|ods|parquet|json|jsonl|ndjson|zip|tar|tgz|gz|bz2|zst|eml|mbox)$/i;
const UNSEEN = /(^|\/)(\.|~\$|__MACOSX\/)/;
const MAY_BE_A_RESULT = /\/.*\.(html?|jws)$/i;
const chosen = []; // { path, file, row, excluded, skipped, offer }; `offer` is a table's columns, once known
const toCheck = () => chosen.filter((entry) => !entry.excluded && !entry.skipped);

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const inBytes = (size) => (size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`);
const sizeOf = (entries) => entries.reduce((sum, { file }) => sum + file.size, 0);
const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);
// A browser refuses to read a file that was saved again, or moved, after it was chosen.
const isReadable = (file) => new Response(file).arrayBuffer().then((bytes) => bytes.byteLength === file.size, () => false);

// Takes { path, file } pairs. Of a folder, it leaves out what the command leaves out.
async function addFiles(found, excluded) {
  let leftOut = 0;
  for (const { path, file } of found.sort((a, b) => a.path.localeCompare(b.path, "en", { numeric: true }))) {
    if (path.includes("/") && UNSEEN.test(path.slice(path.indexOf("/")))) {
      leftOut += 1;
      continue;
    }
    for (const old of chosen.filter((entry) => entry.path === path && entry.excluded === excluded)) {
      const same = old.file.size === file.size && old.file.lastModified === file.lastModified;
      if (same || !(await isReadable(old.file))) removeFile(old);
    }
    listFile({ path, file, excluded, row: fromTemplate("file") });
  }
  sumUp(leftOut);
}

function listFile(entry) {
  entry.row.querySelector(".path").textContent = entry.path;
  entry.row.querySelector(".size").textContent = inBytes(entry.file.size);
  const button = entry.row.querySelector("button");
  button.setAttribute("aria-label", `Remove ${entry.path}`);
  button.addEventListener("click", () => {
    const neighbour = entry.row.nextElementSibling ?? entry.row.previousElementSibling;
    (neighbour?.querySelector("button") ?? byId("files")).focus();
    removeFile(entry);
    sumUp();
    byId("chosen").dispatchEvent(new Event("input", { bubbles: true }));
  });
  chosen.push(entry);
  byId(entry.excluded ? "excluded" : "chosen").append(entry.row);
}

function removeFile(entry) {
  const place = chosen.indexOf(entry);
  if (place >= 0) chosen.splice(place, 1);
  entry.row.remove();
}

function sumUp(leftOut = 0) {
  const files = toCheck();
  const parts = files.length ? [`${counted(files.length, "file")} to check, ${inBytes(sizeOf(files))}.`] : [];
  if (leftOut) parts.push(`Skipped: ${counted(leftOut, "hidden file")}.`);
  byId("summary").textContent = parts.join(" ");
}

// What a drop holds can be asked for only during the event, so that comes before any waiting.
async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesUnder(entry) : [{ path: file.name, file }];
  });
  return (await Promise.all(found)).flat();
}

async function filesUnder(entry) {
  const path = entry.fullPath.slice(1);
  const ask = (source, method) =>
    new Promise((resolve, reject) => source[method](resolve, () => reject(new Error(`“${path}” cannot be read`))));
  if (entry.isFile) return [{ path, file: await ask(entry, "file") }];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await ask(reader, "readEntries")).length; ) {
    for (const child of batch) if (!UNSEEN.test(`${child.name}/`)) found.push(...(await filesUnder(child)));
  }
  return found;
}

// One question at a time, so that a check waits for the answer and does not ask again.
let asking = Promise.resolve();
const offerColumns = () => (asking = asking.catch(() => {}).then(askForColumns));

async function askForColumns() {
  const tables = toCheck().filter((entry) => !entry.offer && (MAY_HOLD_TABLES.test(entry.path) || MAY_BE_A_RESULT.test(entry.path)));
  if (!tables.length || sizeOf(tables) > document.forms[0].dataset.maxBody) return;
  const body = new FormData();
  for (const { path, file } of tables) body.append("files", file, path);
  const reply = await post("v1/columns", body);
  tables.forEach((entry, number) => showColumns(entry, reply.files[number]));
}

function showColumns(entry, offer) {
  entry.offer = offer;
  if (offer.is_result && entry.path.includes("/")) {
    entry.skipped = true;
    entry.row.querySelector(".size").textContent = "skipped: an earlier result";
    return sumUp();
  }
  if (!offer.columns.length) return;
  const choice = fromTemplate("columns");
  for (const name of offer.columns) {
    const [label, box, words] = ["label", "input", "bdi"].map((tag) => document.createElement(tag));
    Object.assign(box, { type: "checkbox", value: name, defaultChecked: !offer.must_choose && name.toLowerCase() === "text" });
    words.textContent = name;
    label.append(box, words);
    choice.querySelector(".boxes").append(label);
    choice.querySelector("select").add(new Option(name, name));
  }
  entry.row.append(choice);
}

const ticked = (entry) => [...entry.row.querySelectorAll("input:checked")];
const awaitingColumns = () => chosen.find((entry) => entry.offer?.must_choose && !ticked(entry).length);

function appendFiles(body) {
  for (const { path, file, excluded } of chosen) if (excluded) body.append("exclude", file, path);
  toCheck().forEach((entry, number) => {
    body.append("files", entry.file, entry.path);
    // Untouched, the service's own default holds, which also reads token ids and chats.
    const boxes = [...entry.row.querySelectorAll("input")];
    if (boxes.some((box) => box.checked !== box.defaultChecked))
      for (const box of ticked(entry)) body.append(`column.${number}`, box.value);
    const naming = entry.row.querySelector("select")?.value;
    if (naming) body.append(`id_column.${number}`, naming);
  });
}
