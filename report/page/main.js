// Fills the page's empty elements from its embedded data.

function main() {
  const data = JSON.parse(document.getElementById("data").textContent);
  const texts = textPool(data.texts);
  const views = {};

  function showFindings(label, columns, notice) {
    views.findings.narrow(label, columns, notice);
    const section = document.getElementById("findings-section");
    section.scrollIntoView();
    section.querySelector("h2").focus({ preventScroll: true });
  }

  function showPlace(label, set, accounts, notChecked) {
    const columns = { "StackSet ID": new Set([set]), Account: accounts };
    // A place with no findings must not look clean if it was not checked.
    const link = el("a", { href: "#unchecked-heading" }, "See which, and why");
    link.addEventListener("click", () => views.unchecked.narrow(label, columns));
    showFindings(label, columns, notChecked > 0 && el("p", { class: "notice" }, `Instances not checked here: ${count(notChecked)}. `, link));
  }

  const patternLink = (get) => button(`Show ${count(Number(get("Findings")))}`,
    () => showFindings(`Pattern ${get("Pattern ID")}`, { "Pattern ID": new Set([get("Pattern ID")]) }), "link");
  const options = { findings: { pageSize: 15 }, sets: { pageSize: 25 }, patterns: { cells: { Findings: patternLink } } };

  for (const [id, table] of Object.entries(data.tables)) {
    const root = document.getElementById(id);
    if (root) views[id] = recordTable(root, table, texts, options[id] ?? {});
  }
  const heat = document.getElementById("heat");
  if (data.heat.sets) heatMap(heat, data.heat, showPlace);
  else heat.append(el("p", {}, "No stack instance is in scope."));
}

// An entry is a string, or a list of earlier entries that join to make one.
function textPool(entries) {
  let lowered;
  const get = (i) => (Array.isArray(entries[i]) ? entries[i].map(get).join("") : entries[i]);

  // Says of every entry whether it holds the word. Rows share most entries, so this beats searching rows.
  function holding(word) {
    lowered ??= entries.map((entry) => (Array.isArray(entry) ? entry : entry.toLowerCase()));
    const hits = new Uint8Array(entries.length);
    lowered.forEach((entry, i) => {
      hits[i] = Array.isArray(entry) ? entry.some((piece) => hits[piece]) : entry.includes(word);
    });
    return hits;
  }
  return { get, holding };
}
