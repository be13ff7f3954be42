for (const box of document.querySelectorAll(".searchable")) {
  const input = box.querySelector("input");
  const rows = [...box.querySelectorAll("tbody tr")];
  const texts = rows.map((row) => [...row.cells].map((c) => c.textContent).join(" ").toLowerCase());
  const filter = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    rows.forEach((row, i) => (row.hidden = !words.every((word) => texts[i].includes(word))));
    box.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  };
  input.addEventListener("input", filter);
  input.parentElement.hidden = false;
  filter();
}
