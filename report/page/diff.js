// Expected beside actual, line by line.

// Indents JSON without parsing it into values, which would round big numbers
// and drop repeated keys.
function prettyLines(text) {
  if (!/^\s*[[{]/.test(text)) return text.split("\n");
  try {
    JSON.parse(text);
  } catch {
    return text.split("\n");
  }
  const lines = [""];
  let depth = 0;
  const newLine = () => lines.push("  ".repeat(Math.min(depth, 20)));
  for (const token of text.match(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[[\]{},:]|[^\s[\]{},:"]+/g)) {
    if (token === "}" || token === "]") {
      depth--;
      newLine();
    }
    lines[lines.length - 1] += token === ":" ? ": " : token;
    if (token === "{" || token === "[") depth++;
    if (token === "{" || token === "[" || token === ",") newLine();
  }
  return lines;
}

// Pairs the lines by their longest common subsequence. A comma at the end of a
// line only says that another follows, so it is no difference.
function alignLines(left, right) {
  const bare = (lines) => lines.map((line) => (lines.length > 1 ? line.replace(/,$/, "") : line));
  const a = bare(left), b = bare(right), width = b.length + 1;
  if (a.length * b.length > 4e6) {
    return Array.from({ length: Math.max(a.length, b.length) }, (_, i) => ({ left: left[i], right: right[i], same: a[i] === b[i] }));
  }
  const common = new Uint16Array((a.length + 1) * width);
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      const at = i * width + j;
      common[at] = a[i] === b[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const rows = [];
  let unpaired = 0; // the first row that still lacks a right side
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      unpaired = rows.push({ left: left[i++], right: right[j++], same: true });
    } else if (i < a.length && (j === b.length || common[(i + 1) * width + j] >= common[i * width + j + 1])) {
      rows.push({ left: left[i++] });
    } else {
      (rows[unpaired++] ??= {}).right = right[j++];
    }
  }
  return rows;
}

function diffTable(expected, actual) {
  const rows = alignLines(prettyLines(expected), prettyLines(actual));
  const side = (text, row, mark) => el("td", { class: row.same || text === undefined ? "" : mark }, text);
  const line = (row) => el("tr", {}, side(row.left, row, "removed"), side(row.right, row, "added"));
  const body = el("tbody");
  const context = 4;
  for (let i = 0; i < rows.length; ) {
    let end = i;
    while (rows[end]?.same) end++;
    if (end - i <= 3 * context) {
      do body.append(line(rows[i++])); while (i < end);
      continue;
    }
    const folded = rows.slice(i + context, end - context);
    const unfold = () => {
      const lines = folded.map(line);
      fold.replaceWith(...lines);
      lines[0].tabIndex = -1;
      lines[0].focus();
    };
    const fold = el("tr", { class: "fold" }, el("td", { colspan: 2 }, button(`${count(folded.length)} equal lines`, unfold, { class: "link" })));
    body.append(...rows.slice(i, i + context).map(line), fold, ...rows.slice(end - context, end).map(line));
    i = end;
  }
  return el("table", { class: "diff" }, headRow(["Expected", "Actual"]), body);
}
