// The controls of a section. Each changes the address, and shows what the address says.

// Options are pairs of a value and its text. The value null stands for no setting.
function dropDown(title, key, options, change) {
  const input = el("select", { name: key, autocomplete: "off" });
  for (const [, text] of options) input.append(el("option", {}, clip(text, 80)));
  input.addEventListener("change", () => change({ [key]: options[input.selectedIndex][0] ?? [] }));
  return {
    key,
    label: el("label", {}, title, input),
    // It tells whether one of its options says what the settings do. If none does, it is blank.
    show(settings) {
      const values = settings.getAll(key);
      input.selectedIndex = values.length > 1 ? -1 : options.findIndex(([value]) => value === (values[0] ?? null));
      input.classList.toggle("chosen", input.selectedIndex !== 0);
      return input.selectedIndex >= 0;
    },
  };
}

function searchBox(title, change) {
  const input = el("input", { type: "search", autocomplete: "off", spellcheck: false });
  let typed = ""; // what this box last put in the address
  input.addEventListener("input", () => {
    const replace = typed !== "";
    change({ q: (typed = input.value) || [], in: [] }, { replace });
  });
  input.addEventListener("blur", () => (typed = ""));
  return {
    input,
    label: el("label", { class: "search" }, title, input),
    show(settings) {
      const wanted = settings.get("q") ?? "";
      if (input.value !== wanted) [input.value, typed] = [wanted, ""];
    },
  };
}

// Each word to find is a list of its spellings: AWS's console writes an account's id with dashes.
function searchWords(settings) {
  const text = (settings.get("q") ?? "").toLowerCase().replace(/\b(\d{4}) (\d{4}) (\d{4})\b/g, "$1$2$3");
  return (text.match(/\S+/g) ?? []).map((word) => (/^\d{4}-(\d{0,4}|\d{4}-\d{0,4})$/.test(word) ? [word, word.replaceAll("-", "")] : [word]));
}

const holds = (text, spellings) => spellings.some((spelling) => text.includes(spelling));

// More than this would be hundreds of pages.
const printedRows = 1000;

// Shows a list one page at a time, or all of it on paper, and always says how much is in view.
function pager(size, noun, draw, turnTo) {
  let items = [], page = 1, note = "";
  const pages = () => Math.max(1, Math.ceil(items.length / size));
  const status = el("p", { role: "status" });
  const buttons = () => [["Previous", -1], ["Next", 1]].map(([label, step], i) => button(label, () => {
    if (page + step < 1 || page + step > pages()) return;
    turnTo(page + step);
    above[i].focus(); // the new rows start there
  }, { "aria-label": `${label} page of ${noun}` }));
  const above = buttons(), below = buttons();
  const top = el("div", { class: "pager" }, status, above), bottom = el("div", { class: "pager" }, below);

  function update(printing) {
    const first = printing ? 0 : (page - 1) * size, last = Math.min(first + (printing ? printedRows : size), items.length);
    draw(items.slice(first, last));
    const range = items.length ? `Showing ${count(first + 1)}–${count(last)} of ${count(items.length)}` : "Nothing matches";
    fill(status, range + note, printing && last < items.length &&
      el("strong", {}, `. The other ${count(items.length - last)} are not printed: narrow the filter, or use the workbook.`));
    for (const [back, next] of [above, below]) {
      back.hidden = next.hidden = pages() === 1;
      [back.ariaDisabled, next.ariaDisabled] = [page === 1, page === pages()];
    }
  }
  addEventListener("beforeprint", () => pages() > 1 && update(true));
  addEventListener("afterprint", () => pages() > 1 && update(false));
  return {
    top,
    bottom,
    // Paper has no controls, so the status line repeats the criteria.
    show(matches, outOf, criteria, settings) {
      [items, note] = [matches, criteria.length ? ` (filtered from ${count(outOf)} by ${criteria.join(", ")})` : ""];
      page = Math.min(Math.max(parseInt(settings.get("page")) || 1, 1), pages());
      update(false);
    },
  };
}
