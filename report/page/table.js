// A table with search, filters and pages, whose rows expand.

// Columns that hold the report's own upper-case names, which read better as words.
const nameColumns = new Set(["Severity", "State", "Kind", "Since baseline", "Outcome", "Coverage", "Decision status", "Reason not checked"]);
const wideColumns = new Set(["Expected", "What was not seen", "Remedy", "Detail", "Note"]);
const leadHeaders = { Expected: "Difference", "Logical ID": "Resource" };

function recordTable(root, table, texts, { pageSize = 10, cells: customCells = {} }) {
  if (table.total === 0) {
    root.append(el("p", { class: "soft" }, "None."));
    return { narrow() {} };
  }
  const columns = new Map(table.columns.map((column) => [column.header, column]));
  const everyRow = [...table.columns[0].cells.keys()];
  const shown = (header, text) => (nameColumns.has(header) ? inWords(text) : text);
  const body = el("tbody");
  const pages = pager(pageSize, (rows) => body.replaceChildren(...rows.map(closedRow)));
  const search = searchBox("Search", update);
  const filters = (table.filters ?? []).map(filterOn).filter((filter) => filter.input.length > 2);
  const scope = el("div", { class: "scope" });
  const controls = el("div", { class: "controls" }, search.label, filters.map((filter) => filter.label), button("Clear", () => narrow()));
  let inScope = everyRow;

  controls.hidden = everyRow.length <= 10 && root.id !== "findings";
  const leftOut = table.total - everyRow.length;
  const warning = leftOut > 0 && el("p", { class: "notice" },
    `To stay quick, this page leaves out the last ${count(leftOut)} of ${count(table.total)} rows, and searches only the rest. They are all in report.json and report.xlsx.`);
  const headers = table.lead.map(([header]) => leadHeaders[header] ?? header);
  root.append(el("div", {}, warning, controls, scope, el("table", { class: "records" }, headRow(["", ...headers]), body), pages.node));
  update();
  return { narrow };

  function filterOn(header) {
    const { cells } = columns.get(header);
    const options = [...new Set(cells)].map((i) => [i, shown(header, texts.get(i)) || "(none)"]);
    if (header !== "Severity") options.sort((a, b) => a[1].localeCompare(b[1]));
    return { cells, ...select(header, [["", "All"], ...options], update) };
  }

  // Clears the search and the filters, and keeps the rows whose columns hold the given values.
  function narrow(label, values = {}, notice) {
    for (const { input } of [search, ...filters]) input.value = "";
    const tests = Object.entries(values).map(([header, wanted]) => [columns.get(header).cells, wanted]);
    inScope = everyRow.filter((row) => tests.every(([cells, wanted]) => wanted.has(texts.get(cells[row]))));
    const remove = () => {
      narrow();
      search.input.focus();
    };
    scope.replaceChildren(...[label && button(`Only: ${label} ×`, remove, "chip"), notice].filter(Boolean));
    update();
  }

  function update() {
    let rows = inScope;
    for (const { cells, input } of filters) {
      const wanted = Number(input.value);
      if (input.value !== "") rows = rows.filter((row) => cells[row] === wanted);
    }
    const words = search.input.value.toLowerCase().match(/\S+/g) ?? [];
    for (const word of words) {
      const hits = texts.holding(word);
      const likely = table.columns.filter(({ cells }) => cells.some((text) => hits[text]));
      rows = rows.filter((row) => likely.some(({ cells }) => hits[cells[row]]));
    }
    // Paper has no form controls, so the status line repeats what they say.
    const chosen = filters.filter(({ input }) => input.value !== "").map(({ input }) => `${input.name}: ${input.selectedOptions[0].text}`);
    pages.show(rows, everyRow.length, [...words.map((word) => `“${word}”`), ...chosen].join(", "));
  }

  function closedRow(row) {
    const get = (header) => texts.get(columns.get(header)?.cells[row] ?? 0);
    let detail;
    const toggle = button("+", () => {
      const open = tr.classList.toggle("open");
      toggle.textContent = open ? "−" : "+";
      toggle.ariaExpanded = open;
      detail ??= el("tr", { class: "detail" }, el("td", { colspan: table.lead.length + 1 }, rowDetail([...columns.keys()], get)));
      if (open) tr.after(detail);
      else detail.remove();
    }, "toggle");
    toggle.ariaLabel = `Details of ${clip(get(table.columns[0].header), 80)}`;
    toggle.ariaExpanded = false;
    const tr = el("tr", { class: "row" }, el("td", {}, toggle), table.lead.map((lead, i) => leadCell(row, get, lead, headers[i])));
    return tr;
  }

  function leadCell(row, get, lead, title) {
    // A finding about a whole stack has no resource, so its kind takes that place.
    const [header, ...below] = lead[0] === "Logical ID" && !get(lead[0]) ? lead.slice(1) : lead;
    const column = columns.get(header), text = shown(header, get(header));
    const tone = column.tones?.[column.cells[row]] ?? (header === "Severity" && "plain");
    let content = tone ? el("span", { class: `badge ${tone}` }, text) : clip(text, 400);
    // Control Tower's findings have no StackSet or account, and the small print must not pass for one.
    if (!text && below.some(get)) content = "–";
    if (header === "Expected") content = bothSides(get("Expected"), get("Actual"));
    if (customCells[header]) content = customCells[header](get);
    const width = wideColumns.has(header) ? "wide" : text.length <= 14 && lead.length === 1 ? "short" : "name";
    return el("td", { class: tone && below.length ? "short" : width, "data-title": title }, content, below.map((other) => small(clip(shown(other, get(other)), 120))));
  }
}
