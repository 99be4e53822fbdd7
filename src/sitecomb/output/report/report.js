"use strict";
const byId = (id) => document.getElementById(id);
const STEP = Number(byId("filters")?.dataset.step);
const number = (count) => count.toLocaleString("en");

// The rows are in the page already, so that this script never turns a site's text into markup.
const sections = [...document.querySelectorAll("section")].map((element) => ({
  element,
  rows: [...element.querySelector(".rows").children],
  total: element.querySelector("output").value,
  room: STEP,
}));

const textOf = (row) => `${row.querySelector("a")?.href ?? ""} ${row.textContent}`.toLowerCase();

function show() {
  const kind = byId("kind").value;
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const section of sections) {
    const { element, rows, total, room } = section;
    if (words.length) section.texts ??= rows.map(textOf);
    let matches = 0;
    rows.forEach((row, index) => {
      const isMatch = words.every((word) => section.texts[index].includes(word));
      row.toggleAttribute("data-shown", isMatch && ++matches <= room);
    });
    element.hidden = !matches || (kind !== "" && kind !== element.id);
    element.querySelector("output").value = words.length ? `${number(matches)} of ${total}` : total;
    element.querySelector("button").hidden = matches <= room;
  }
  byId("nothing").hidden = sections.some(({ element }) => !element.hidden);
}

if (sections.length) {
  byId("filters").hidden = false;
  byId("filters").addEventListener("input", () => {
    for (const section of sections) section.room = STEP;
    show();
  });
  for (const section of sections) {
    section.element.querySelector("button").addEventListener("click", () => {
      section.room += 8 * STEP;
      show();
    });
  }
  for (const count of document.querySelectorAll("header a")) {
    count.addEventListener("click", () => {
      byId("search").value = byId("kind").value = "";
      show();
    });
  }
  show();
}
