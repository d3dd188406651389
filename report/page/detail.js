// What an expanded row shows.

const sectionColumns = ["Change candidates (not proof)", "To promote", "To revert", "Re-perform"];
const decisionColumns = ["Decision", "Decision status", "Decision owner", "Decision reason", "Expires or due", "Approver", "Ticket"];

function rowDetail(headers, get) {
  const compares = get("Expected") || get("Actual");
  const facts = (list) => el("dl", { class: "facts" }, list.filter(get).flatMap((header) => [el("dt", {}, header), el("dd", {}, get(header))]));
  const block = (title, ...content) => el("div", {}, el("h3", {}, title), ...content);
  const placed = ["Expected", "Actual", "Actual then", "Note", ...sectionColumns, ...decisionColumns];
  return el("div", {},
    get("Note") && el("p", { class: "notice" }, get("Note")),
    compares && diffTable(get("Expected"), get("Actual") || get("Actual then")),
    get("Redacted") === "yes" && small("A secret was removed, so the two sides may look the same although they differ."),
    get("Decision") && block("Decision", facts(decisionColumns)),
    sectionColumns.filter(get).map((header) => block(header, adviceLines(get(header)))),
    block("Record", facts(headers.filter((header) => !placed.includes(header)))));
}

// Prose comes first, then commands, which may run over several lines.
function adviceLines(text) {
  return text.split(/\n(?=aws |IN_ACCOUNT=)/).flatMap((part) => (/^(aws |IN_ACCOUNT=)/.test(part) ? el("pre", {}, part) : part.split("\n").map((line) => el("p", {}, line))));
}

// Long values often start alike, so the preview begins shortly before they part.
function bothSides(expected, actual) {
  if (!expected && !actual) return null;
  const length = 70;
  let common = 0;
  while (common < expected.length && expected[common] === actual[common]) common++;
  const from = common > length / 2 && Math.max(expected.length, actual.length) > length && expected !== actual ? common - 20 : 0;
  const side = (title, text) => [small(title), el("code", {}, (from ? "…" : "") + clip(text.slice(from), length))];
  return el("div", { class: "sides" }, side("Expected", expected), side("Actual", actual));
}
