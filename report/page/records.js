// Selects, searches and sorts the rows of a table. A row is a number, and a cell the number of a text.

// Columns that hold the report's own upper-case names, which read better as words.
const nameColumns = new Set(["Severity", "Rule's severity", "State", "State then", "Kind", "Since baseline", "Outcome", "Coverage",
  "Decision status", "Reason not checked", "Status", "Stack status", "Subject", "Change"]);
// Advice and commands are much the same in every row, so a word found there tells nothing.
const unsearched = /^(To promote|To revert|Commands to .*|Re-perform)$/;
const severities = ["HIGH", "MEDIUM", "LOW", "INFO"];
const noOwner = "(no owner)";

// An entry is a string, or a list of earlier entries that join to make one.
function textPool(entries) {
  const get = (i) => (Array.isArray(entries[i]) ? entries[i].map(get).join("") : entries[i]);
  return { get, size: entries.length, items: (i) => (i ? entries[i].map(get) : []) };
}

function recordColumn({ header, cells, tones = {}, list, counts = false }, texts, flags) {
  const values = (cell) => (list ? texts.items(cell) : [texts.get(cell)]);
  const word = (value) => (nameColumns.has(header) ? inWords(value) : value || (header === "Assigned to" ? noOwner : ""));
  const shown = (cell) => (cell ? values(cell).map(word).join(", ") : word(""));
  let distinct, lowered, ranks;
  const every = () => (distinct ??= [...new Set(cells)]);

  // Rows share most cells, so testing each distinct cell once beats testing rows.
  function where(test) {
    const passes = new Uint8Array(texts.size);
    every().forEach((cell, i) => (passes[cell] = test(cell, i)));
    return (row) => passes[cells[row]];
  }

  // The most pressing comes first: the worst, the largest or the earliest.
  function order() {
    const known = /severity$/i.test(header) ? severities : header === "Flags" && flags.map((flag) => flag.name);
    if (known) return (a, b) => known.indexOf(values(a)[0]) - known.indexOf(values(b)[0]);
    if (counts) return (a, b) => parseInt(texts.get(b)) - parseInt(texts.get(a));
    const collator = new Intl.Collator("en");
    return (a, b) => collator.compare(shown(a), shown(b));
  }
  const ranked = () => (ranks ??= new Map(every().filter(Boolean).sort(order()).map((cell, i) => [cell, i + 1])));

  return {
    header,
    word,
    counts,
    key: header.toLowerCase().match(/[a-z0-9]+/g).join("-"),
    blank: !cells.some(Boolean),
    text: (row) => (list ? values(cells[row]).join(", ") : texts.get(cells[row])),
    items: (row) => values(cells[row]),
    shown: (row) => shown(cells[row]),
    tone: (row) => tones[cells[row]],
    choices: () => [...new Set([...[...ranked().keys()].flatMap(values), ...(cells.includes(0) ? [""] : [])])],
    oneOf: (wanted) => where((cell) => (cell ? values(cell) : [""]).some((value) => wanted.includes(value))),
    holding(spellings) {
      lowered ??= every().map((cell) => (shown(cell) + (nameColumns.has(header) ? `\n${texts.get(cell)}` : counts && cell ? `\n${count(parseInt(texts.get(cell)))}` : "")).toLowerCase());
      return where((_, i) => holds(lowered[i], spellings));
    },
    // Blanks come last either way.
    sorted(rows, reverse) {
      const rank = new Int32Array(texts.size).fill(2 ** 30, 0, 1);
      ranked().forEach((place, cell) => (rank[cell] = reverse ? -place : place));
      return rows.slice().sort((a, b) => rank[cells[a]] - rank[cells[b]]);
    },
  };
}

function records(table, texts, flags) {
  const columns = table.columns.map((column) => recordColumn(column, texts, flags));
  const byHeader = new Map(columns.map((column) => [column.header, column]));
  const used = (headers) => (headers ?? []).map((header) => byHeader.get(header)).filter((column) => column && !column.blank);
  const rows = [...table.columns[0].cells.keys()];
  const lead = (table.lead ?? []).map(used).filter((cell) => cell.length);
  const ids = used([table.key, "Pattern ID"]);

  // The filters that the settings name, each with its column and values.
  const filtersIn = (settings) => columns.filter(({ key }) => settings.has(key)).map((column) => [column, settings.getAll(column.key)]);
  const select = (settings) => filtersIn(settings).reduce((left, [column, wanted]) => left.filter(column.oneOf(wanted)), rows);

  // Words that are added to a value may depend on the whole row.
  function worded(column, words) {
    let lowered;
    return {
      holding(spellings) {
        lowered ??= rows.map(column.shown).map((value, row) => ((value && words(value, record(row))) || "").toLowerCase());
        return (row) => holds(lowered[row], spellings);
      },
    };
  }
  const onRow = lead.flatMap((cell) => cell.map((column) => {
    const words = wording(leadTitle(cell), column);
    return words ? worded(column, words) : column;
  }));

  // It looks at what a closed row shows, and at ids if the word is like one. With details, it looks at an open row.
  function search(among, words, details) {
    const looked = [...onRow, ...(details ? columns.filter(({ header, blank }) => !blank && !unsearched.test(header)) : [])];
    return words.reduce((left, spellings) => {
      const tests = [...looked, ...(/^[fpg]-?[0-9a-f]{4}/.test(spellings[0]) ? ids : [])].map((column) => column.holding(spellings));
      return left.filter((row) => tests.some((test) => test(row)));
    }, among);
  }

  function record(row) {
    const column = (header) => byHeader.get(header);
    return {
      row,
      id: table.key ? column(table.key).text(row) : String(row + 1),
      get: (header) => column(header)?.text(row) ?? "",
      shown: (header) => column(header)?.shown(row) ?? "",
      items: (header) => column(header)?.items(row) ?? [],
    };
  }
  return { ...table, columns, byHeader, used, rows, lead, filters: used(table.filters), filtersIn, select, search, record };
}
