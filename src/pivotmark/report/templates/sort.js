// A heading's button sorts its table: by the cells' data-value, or else by their text.
document.addEventListener("click", (event) => {
  const heading = event.target.closest("table.sortable th:has(button)");
  if (!heading) return;
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.ariaSort = sign > 0 ? "ascending" : "descending";

  const body = heading.closest("table").tBodies[0];
  const cell = (row) => row.cells[heading.cellIndex];
  const blank = (row) => cell(row).textContent.trim() === "";
  const words = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) =>
    "value" in a.dataset ? a.dataset.value - b.dataset.value : words.compare(a.textContent, b.textContent);
  const rows = [...body.rows].sort((a, b) => blank(a) - blank(b) || sign * compare(cell(a), cell(b)));
  body.replaceChildren();
  for (const row of rows) body.append(row);
});
