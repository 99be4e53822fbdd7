"use strict";
const STEP = 100;
const byId = (id) => document.getElementById(id);

// The rows are in the page already, so that this script never turns a site's text into markup.
if (byId("findings")) {
  const rows = [...document.querySelectorAll("#findings tbody tr")].map((row) => ({
    row,
    severity: row.cells[0].textContent,
    code: row.cells[1].textContent,
    text: `${row.querySelector("a")?.getAttribute("href") ?? ""} ${row.textContent}`.toLowerCase(),
  }));
  let room = STEP;

  const show = () => {
    const [severity, code] = [byId("severity").value, byId("code").value];
    const words = byId("search").value.toLowerCase().split(/\s+/);
    let matches = 0;
    for (const each of rows) {
      const isMatch =
        (!severity || each.severity === severity) &&
        (!code || each.code === code) &&
        words.every((word) => each.text.includes(word));
      each.row.hidden = !isMatch || ++matches > room;
    }
    const number = (count) => count.toLocaleString("en");
    byId("matches").value = `${number(matches)} of ${number(rows.length)}`;
    byId("more").hidden = matches <= room;
  };
  const showFirst = () => {
    room = STEP;
    show();
  };

  byId("filters").hidden = false;
  byId("filters").addEventListener("input", showFirst);
  byId("more").addEventListener("click", () => {
    room += 5 * STEP;
    show();
  });
  for (const tag of document.querySelectorAll("[data-code]")) {
    tag.addEventListener("click", () => {
      byId("search").value = byId("severity").value = "";
      byId("code").value = tag.dataset.code;
      showFirst();
    });
  }
  show();
}
