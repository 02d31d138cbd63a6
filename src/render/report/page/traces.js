// The tables of a folder: those over time as plots, and the others as they are.

/** A column of `probes.csv` or `leads.csv` is a curve in its variable's plot. Any other has a plot of its own. */
function splitHeading(heading, file, data) {
  const curves = {
    "probes.csv": [...data.probes, ...Object.keys(data.summary.probes ?? {})],
    "leads.csv": ["measured", "fitted"],
  };
  const [probe] = (curves[file] ?? []).filter((name) => heading.startsWith(`${name}.`)).sort((a, b) => b.length - a.length);
  return probe === undefined ? ["", heading] : [probe, heading.slice(probe.length + 1)];
}

function tableNotes({ header, rows, is_thinned, has_more_rows, has_more_columns }) {
  const notes = [
    is_thinned && "Thinned, with the peaks kept.",
    has_more_rows && `The first ${rows.length} rows.`,
    has_more_columns && `The first ${header.length} columns.`,
  ].filter(Boolean);
  return notes.length > 0 && element("p", { className: "note" }, `${notes.join(" ")} The file has all.`);
}

/** Null if there is nothing to plot. `clock` joins the plots' cursors to the viewer's time. */
async function tracesCard(source, data, clock) {
  const [offsets, ...columns] = await Promise.all(source.columns.map(unpackFloats));
  if (columns.length === 0 || offsets.length === 0) return null;
  const fileUnit = source.header[0].slice("time_".length);
  const isOnClock = fileUnit === "ms" || fileUnit === data.time_unit;
  const factor = fileUnit === "ms" ? 1 / data.time_unit_ms : 1;
  const xs = Float64Array.from(offsets, (offset) => (source.start + offset) * factor);
  const x = { name: "time", unit: isOnClock ? data.time_unit : fileUnit };

  const byVariable = new Map();
  columns.forEach((values, at) => {
    const [name, variable] = splitHeading(source.header[at + 1], source.file, data);
    byVariable.set(variable, [...(byVariable.get(variable) ?? []), { name, values }]);
  });
  const units = { V: "mV", phi_e: "mV", ...data.units };
  const plots = [...byVariable].map(([variable, curves]) => {
    const y = ["ecg.csv", "leads.csv"].includes(source.file) ? { name: variable, unit: "mV" } : quantityOf(variable, units);
    const plot = new Plot({ x, y, xs, curves, onPick: isOnClock ? (time) => clock.seek?.(time) : null });
    if (isOnClock) clock.followers.push(plot);
    return plot.element;
  });
  return card(source.file, box(plots.length > 3 ? "plots many" : "plots", plots), tableNotes(source));
}

function rowsCard(source) {
  if (source.rows.length === 0) return null;
  // Only fractions are shortened: a whole number may be a name.
  const shown = (text) => (/^-?\d+\.\d{6,}(e[-+]?\d+)?$/.test(text) ? formatNumber(Number(text), 6) : text);
  const header = source.header.map((heading) => labelOf(quantityOf(heading)));
  const rows = source.rows.map((row) => {
    const cells = row.map((text) => element("span", { title: text }, shown(text)));
    const isRun = source.file === "sweep.csv" && /^runs\/[\w=.,-]+$/.test(row.at(-1));
    if (isRun) cells[0] = element("a", { href: `${row.at(-1)}/report.html` }, cells[0]);
    return cells;
  });
  return card(source.file, table(header, rows, "numbers"), tableNotes(source));
}
