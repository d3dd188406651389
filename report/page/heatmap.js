// The heat map: OUs or accounts down, StackSets across.

const heatColumns = 25;

function heatMap(root, heat, showPlace) {
  const grid = el("table", { class: "heat", "aria-label": "Stack instances by place and StackSet" });
  const pages = pager(20, draw);
  const views = [["ous", "OUs"], ["accounts", "Accounts"]];
  const view = select("Rows", heat.ous.length > 1 ? views : views.reverse(), update);
  const search = searchBox("Find a row", update);
  const ranges = [];
  for (let i = 0; i < heat.sets.length; i += heatColumns) {
    ranges.push([i, `${i + 1}–${Math.min(i + heatColumns, heat.sets.length)} of ${heat.sets.length}`]);
  }
  const range = select("StackSets", ranges, update);
  range.label.hidden = ranges.length < 2;
  const legend = el("div", { class: "legend" },
    el("span", { class: "badge bad" }, "≠ drifted"),
    el("span", { class: "badge warn unseen" }, "? not checked"),
    el("span", { class: "badge good" }, "✓ in sync"),
    el("span", { class: "badge plain" }, "– no instance"));
  const moreSets = ranges.length > 1 && el("p", { class: "notice" },
    `The map shows ${heatColumns} of ${count(heat.sets.length)} StackSets at a time, the worst first.`);
  root.append(el("div", {}, el("div", { class: "controls" }, view.label, range.label, search.label, legend),
    moreSets, el("div", { class: "scroll" }, grid), pages.node));
  update();

  function update() {
    const rows = heat[view.input.value], wanted = search.input.value.trim().toLowerCase();
    pages.show(rows.filter((row) => `${row.name} ${row.note}`.toLowerCase().includes(wanted)), rows.length);
  }

  function draw(rows) {
    const first = Number(range.input.value), sets = heat.sets.slice(first, first + heatColumns);
    const body = rows.map((row) => {
      const cells = new Map(row.cells.map(([set, ...counts]) => [set, counts]));
      return el("tr", {}, el("th", { scope: "row" }, wrappable(row.name), small(row.note)),
        sets.map((set, i) => el("td", {}, cells.has(first + i) ? cell(row, set, cells.get(first + i)) : "–")));
    });
    grid.replaceChildren(headRow([view.input.selectedOptions[0].text, ...sets.map((set) => el("div", {}, wrappable(set.name), small(set.note)))]), el("tbody", {}, body));
    grid.classList.toggle("dense", sets.length > 9);
    grid.querySelector("button")?.setAttribute("tabindex", 0);
  }

  function cell(row, set, [inSync, drifted, notChecked]) {
    const share = drifted / (inSync + drifted + notChecked);
    const tone = share >= 0.5 ? "bad most" : share >= 0.1 ? "bad many" : drifted ? "bad" : notChecked ? "warn" : "good";
    const place = `${set.name} in ${row.name}`;
    const node = button(
      [["≠", drifted], ["?", notChecked], ["✓", inSync]].map(([sign, n]) => n > 0 && el("span", {}, `${sign}\u200a${count(n)}`)),
      () => showPlace(place, set.id, new Set(row.accounts), notChecked),
      tone + (notChecked ? " unseen" : ""));
    node.title = node.ariaLabel = `${place}: ${drifted} drifted, ${notChecked} not checked, ${inSync} in sync`;
    node.tabIndex = -1;
    return node;
  }

  // The map is one tab stop, and the arrow keys move within it.
  grid.addEventListener("keydown", (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    const from = event.target.closest("td");
    if (!step || !from) return;
    event.preventDefault();
    let y = from.parentElement.rowIndex, x = from.cellIndex, to;
    do to = grid.rows[(y += step[0])]?.cells[(x += step[1])]; while (to && !to.querySelector("button"));
    to?.querySelector("button").focus();
  });
  grid.addEventListener("focusin", (event) => {
    grid.querySelector('[tabindex="0"]').tabIndex = -1;
    event.target.tabIndex = 0;
  });
}
