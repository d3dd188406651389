// Small parts that the page is built from. Text reaches the page only as text nodes.

function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

function button(label, onClick, className = "") {
  const node = el("button", { type: "button", class: className }, label);
  node.addEventListener("click", onClick);
  return node;
}

const count = (n) => n.toLocaleString("en-US");
const small = (text) => text && el("small", {}, wrappable(text));
const headRow = (titles) => el("thead", {}, el("tr", {}, titles.map((title) => el("th", { scope: "col" }, title))));
const clip = (text, length) => (text.length > length ? text.slice(0, length) + "…" : text);

// NOT_CHECKED becomes "Not checked".
const inWords = (name) => (name.charAt(0) + name.slice(1).toLowerCase().replaceAll("_", " "))
  .replace(/stack set/i, "StackSet").replace("Control tower", "Control Tower");

// Lets a path or a CamelCase name wrap between its parts.
const wrappable = (text) => el("span", {}, text.split(/(?=\/)|(?<=[a-z])(?=[A-Z])/).flatMap((part, i) => [i > 0 && el("wbr"), part]));

function select(title, options, onChange) {
  const input = el("select", { name: title });
  for (const [value, text] of options) input.append(el("option", { value }, clip(text, 80)));
  input.addEventListener("change", onChange);
  return { input, label: el("label", {}, title, input) };
}

function searchBox(title, onInput) {
  const input = el("input", { type: "search", autocomplete: "off" });
  input.addEventListener("input", onInput);
  return { input, label: el("label", { class: "search" }, title, input) };
}

// Shows a list one page at a time, and always says how much of it is in view.
function pager(size, draw) {
  let items = [], total = 0, first = 0, criteria = "";
  const status = el("p", { role: "status" });
  const turn = (step) => {
    if (first + step < 0 || first + step >= items.length) return;
    first += step;
    update();
    const top = node.parentElement;
    if (top.getBoundingClientRect().top < 0) top.scrollIntoView();
  };
  const back = button("Previous", () => turn(-size)), next = button("Next", () => turn(size));
  const node = el("div", { class: "pager" }, status, back, next);

  function update() {
    const last = Math.min(first + size, items.length);
    draw(items.slice(first, last));
    const range = items.length ? `Showing ${count(first + 1)}–${count(last)} of ${count(items.length)}` : "Nothing matches";
    status.textContent = range + (items.length < total ? ` (filtered from ${count(total)}${criteria && ` by ${criteria}`})` : "");
    back.hidden = next.hidden = items.length <= size;
    back.setAttribute("aria-disabled", first === 0);
    next.setAttribute("aria-disabled", last === items.length);
  }
  return {
    node,
    show(matches, outOf, by = "") {
      [items, total, first, criteria] = [matches, outOf, 0, by];
      update();
    },
  };
}
