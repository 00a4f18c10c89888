// The table of outputs. It is one stop for Tab, and the arrow keys move within it.

const LEAP = 10; // cells, for Page Up and Page Down

function focus(cell) {
  cell.closest("table").querySelector("td[tabindex]")?.removeAttribute("tabindex");
  cell.tabIndex = 0;
  cell.focus();
}

function neighbour(cell, key) {
  const { rows } = cell.closest("tbody");
  const [down, across] = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [0, -LEAP],
    PageDown: [0, LEAP],
    Home: [0, -Infinity],
    End: [0, Infinity],
  }[key] ?? [];
  if (down === undefined) return null;
  const within = (least, at, items) => items[Math.max(least, Math.min(at, items.length - 1))];
  const row = within(0, cell.parentElement.sectionRowIndex + down, rows);
  return within(1, cell.cellIndex + across, row.cells);
}

// Calls `choose` with the trail to a cell's output, and its column.
export function onCell(choose) {
  function handle(event) {
    const cell = event.target.closest("[role=grid] td");
    if (!cell || event.altKey || event.ctrlKey || event.metaKey) return;
    const next = event.type === "keydown" && neighbour(cell, event.key);
    if (next) {
      event.preventDefault();
      focus(next);
    } else if (isPress(event) && cell.textContent) {
      const table = cell.closest("table");
      event.preventDefault();
      focus(cell);
      table.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
      cell.setAttribute("aria-selected", true);
      const { column } = table.rows[0].cells[cell.cellIndex].dataset;
      choose({ trail: cell.parentElement.dataset.trail, column });
    }
  }
  document.addEventListener("click", handle);
  document.addEventListener("keydown", handle);
}

export function isPress(event) {
  if (event.type === "click") return event.detail < 2;
  return !event.repeat && (event.key === "Enter" || event.key === " ");
}
