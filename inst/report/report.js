// Lets each table of results be searched, sorted and shown a part at a time. Without this script,
// a table shows all of its rows, and its download still works.
"use strict";

const FIRST_ROWS = 20;
const collator = new Intl.Collator("en", { numeric: true });

function create(name, properties, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children);
  return node;
}

// A number's cell has the rank of its value. An empty cell gives null.
function sortKey(cell) {
  const key = cell.dataset.rank ?? cell.textContent;
  if (key === "") return null;
  return "rank" in cell.dataset ? Number(key) : key;
}

// Empty cells come last in both directions, and ties keep the report's order.
function sorted(rows, column, sign) {
  const compare = (a, b) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
  };
  return rows
    .map((row) => ({ row, key: sortKey(row.cells[column]) }))
    .sort((a, b) => compare(a.key, b.key))
    .map(({ row }) => row);
}

function enhance(container) {
  const body = container.querySelector("tbody");
  const headings = [...container.querySelectorAll("th")];
  const rows = [...body.rows];
  const text = (row) => [...row.cells].map((cell) => cell.textContent).join("\n").toLowerCase();
  const texts = new Map(rows.map((row) => [row, text(row)]));
  const isDetected = (row) => row.classList.contains("detected");
  const search = create("input", { type: "search", placeholder: "Search" });
  const onlyDetected = create("input", { type: "checkbox" });
  const status = create("span", {});
  const more = create("button", { type: "button" });
  let order = rows;
  let showsAll = false;

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/);
    const hasWords = (row) => words.every((word) => texts.get(row).includes(word));
    const matching = order.filter((row) => hasWords(row) && (!onlyDetected.checked || isDetected(row)));
    const shown = showsAll ? matching : matching.slice(0, FIRST_ROWS);
    const count = (list) => list.length.toLocaleString("en");
    body.replaceChildren(...shown);
    const kind = matching.length < rows.length ? "matching rows" : "rows";
    status.textContent = `Showing ${count(shown)} of ${count(matching)} ${kind}.`;
    more.textContent = showsAll ? `Show the first ${FIRST_ROWS}` : "Show all";
    more.hidden = matching.length <= FIRST_ROWS;
  }

  headings.forEach((heading, column) => {
    const button = create("button", { type: "button" }, ...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const isRising = heading.getAttribute("aria-sort") !== "ascending";
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
      order = sorted(rows, column, isRising ? 1 : -1);
      draw();
    });
  });
  search.setAttribute("aria-label", "Search the table");
  status.setAttribute("role", "status");
  search.addEventListener("input", draw);
  onlyDetected.addEventListener("change", draw);
  more.addEventListener("click", () => {
    showsAll = !showsAll;
    draw();
  });

  const filters = [search];
  if (rows.some(isDetected)) filters.push(create("label", {}, onlyDetected, " Detected only"));
  container.querySelector(".tools").prepend(...filters);
  container.querySelector(".scroll").after(create("p", { className: "pager" }, status, more));
  draw();
}

document.querySelectorAll(".data").forEach(enhance);
