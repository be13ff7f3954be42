const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const unpack = (base64) =>
  new Response(new Blob([bytes(base64)]).stream().pipeThrough(new DecompressionStream("gzip")));
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

for (const button of document.querySelectorAll("[data-save]")) {
  button.addEventListener("click", async () => {
    const { save, packed } = button.dataset;
    const file = packed
      ? await unpack(packed).blob()
      : new Blob([bytes(button.closest("figure").querySelector("img").src.split(",")[1])]);
    element("a", { href: URL.createObjectURL(file), download: save }).click();
  });
}

async function searchable(box) {
  const [body, input, more] = ["tbody", "input", ".more"].map((name) => box.querySelector(name));
  const heads = [...box.querySelectorAll("th")];
  const written = [...body.rows].map((row) => [...row.cells].map((cell) => cell.textContent));
  const rows = written.concat(await unpack(box.dataset.rest).json());
  let shown = Number(box.dataset.shown);

  const cell = (text, column) => {
    const made = element("td", { className: heads[column].className }, text);
    made.dataset.head = heads[column].textContent;
    return made;
  };
  const show = () => {
    const words = (input?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const found = rows.filter((row) => words.every((w) => row.some((c) => c.toLowerCase().includes(w))));
    body.replaceChildren(...found.slice(0, shown).map((row) => element("tr", {}, ...row.map(cell))));
    more.hidden = found.length <= shown;
    const count = `${found.length.toLocaleString("en")} ${words.length ? "matching " : ""}row${found.length === 1 ? "" : "s"}.`;
    box.querySelector("output").value = more.hidden ? (words.length ? count : "") : `The first ${shown.toLocaleString("en")} of ${count}`;
  };
  input?.addEventListener("input", show);
  more.addEventListener("click", () => {
    shown = Math.min(5 * shown, shown + 2000);
    show();
  });
  show();
}

for (const tools of document.querySelectorAll(".tools")) tools.hidden = false;
Promise.all([...document.querySelectorAll(".table")].map(searchable)).then(() => (document.body.dataset.ready = ""));
