// Small parts that the page is built from. Text reaches the page only as text nodes.

function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

function button(label, onClick, attributes = {}) {
  const node = el("button", { type: "button", ...attributes }, label);
  node.addEventListener("click", onClick);
  return node;
}

const count = new Intl.NumberFormat("en-US").format;
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
const link = (address, label, attributes = {}) => el("a", { href: address, ...attributes }, label);
const badge = (tone, label) => el("span", { class: `badge ${tone}` }, label);
const notice = (...content) => el("p", { class: "notice" }, content);
const small = (text) => text && el("small", {}, wrappable(text));
const headRow = (titles) => el("thead", {}, el("tr", {}, titles.map((title) => el("th", { scope: "col" }, title))));
const clip = (text, length) => (text.length > length ? text.slice(0, length) + "…" : text);

// NOT_CHECKED becomes "Not checked".
const inWords = (name) => (name.charAt(0) + name.slice(1).toLowerCase().replaceAll("_", " "))
  .replace(/stack set/i, "StackSet").replace("Control tower", "Control Tower");

// A short name stays on one line, and a longer one wraps at its punctuation.
// Only a word that no column could hold is broken: between its capitals if it has any.
function wrappable(text) {
  const short = 18, longest = 26;
  const joined = (parts) => parts.map((part, i) => [i > 0 && el("wbr"), part]);
  const atCapitals = (word) => joined(word.split(/(?<=[a-z])(?=[A-Z])/).map((part) => (part.length > longest ? el("span", { class: "endless" }, part) : part)));
  return text.split(/(\s+)/).map((name) => {
    if (name.length <= short) return name.includes("-") ? el("span", { class: "whole" }, name) : name;
    return joined(name.split(/(?<=.)(?=\/)|(?<=[-_,:.=])(?![:/])/).map((word) => (word.length > longest ? atCapitals(word) : word)));
  });
}

function copyButton(label, name, source) {
  const result = el("span", { role: "status", class: "soft" });
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      result.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(source);
      result.textContent = "The browser did not allow it. The text is selected: press Ctrl+C or ⌘C";
    }
  };
  return el("p", { class: "copy" }, button(label, copy, { "aria-label": name }), result);
}
