const PRINTED_WHOLE = 60;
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

function card(heads, [name, ...texts], groups, labels) {
  const fact = (text, at) => element("span", {}, element("small", {}, heads[at + 1].textContent), element("b", {}, text));
  const bar = ([label, length, text]) =>
    element("p", { className: "bar" }, element("span", {}, labels[label]),
      element("i", { className: length < 0 ? "left" : "", style: `--length: ${Math.abs(length)}%` }),
      element("span", {}, text));
  const group = ([title, className, bars]) => element("div", { className }, element("h4", {}, labels[title]), ...bars.map(bar));
  return element("div", { className: "card" }, element("h3", {}, name),
    element("p", { className: "facts" }, ...texts.map(fact)),
    element("div", { className: "groups" }, ...groups.map(group)));
}

async function searchable(box) {
  const [body, input, more] = ["tbody", "input", ".more"].map((name) => box.querySelector(name));
  const heads = [...box.querySelectorAll("th")];
  const written = [...body.rows].map((row) => [...row.cells].map((cell) => cell.textContent));
  const rows = written.concat(await unpack(box.dataset.rest).json());
  let shown = Number(box.dataset.shown);

  const picked = box.querySelector(".picked");
  let details;
  const pick = async (row) => {
    const { rows: groups, labels } = await (details ??= unpack(picked.dataset.details).json());
    picked.querySelector(".card").replaceWith(card(heads, row, groups[rows.indexOf(row)], labels));
  };
  const reveal = (row) => pick(row).then(() => picked.scrollIntoView({ block: "nearest" }));
  const cell = (text, column, row) => {
    const content = picked && !column ? element("button", { onclick: () => reveal(row) }, text) : text;
    const made = element("td", { className: heads[column].className }, content);
    made.dataset.head = heads[column].textContent;
    return made;
  };
  const show = () => {
    const words = (input?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const found = rows.filter((row) => words.every((w) => row.some((c) => c.toLowerCase().includes(w))));
    const whole = found.length <= Math.max(shown, PRINTED_WHOLE);
    const line = (row, at) => element("tr", { className: at < shown ? "" : "on-paper" }, ...row.map(cell));
    body.replaceChildren(...(whole ? found : found.slice(0, shown)).map(line));
    box.classList.toggle("whole", whole);
    if (picked && words.length && found.length === 1) pick(found[0]);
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

for (const link of document.querySelectorAll("a[href^='#']")) {
  link.addEventListener("click", () => document.querySelector(`${link.hash} > .folded`)?.setAttribute("open", ""));
}
for (const tools of document.querySelectorAll(".tools")) tools.hidden = false;
Promise.all([...document.querySelectorAll(".table")].map(searchable)).then(() => (document.body.dataset.ready = ""));
