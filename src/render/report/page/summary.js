// summary.json as tiles and tables. Keys that are not named here are shown as results.

const RUN_KEYS = (
  "version device device_name nodes bath_nodes parts partition steps step_ms memory_bytes resumed_at_ms " +
  "diffusion elliptic local_steps stepping solver"
).split(" ");
const TIMING_KEYS = ["timing", "stages"];
const UNSHOWN_KEYS = ["format", "warnings", "units", "time_unit", "branches"];
const MOST_TILES = 8;

function isRecord(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function formatValue(value) {
  if (Array.isArray(value)) return value.map(formatValue).join(", ");
  if (isRecord(value)) return `(${Object.entries(value).map(([key, each]) => `${key} ${formatValue(each)}`).join(", ")})`;
  return value === null || typeof value === "number" ? formatNumber(value) : String(value);
}

/** The leaves of some keys, each as a name and a text with its unit. */
function factsOf(entries, units, prefix = "") {
  return entries.flatMap(([key, value]) => {
    const quantity = quantityOf(key, units);
    const name = prefix + (Object.hasOwn(units, key) ? quantity.name : quantity.name.replaceAll("_", " "));
    if (isRecord(value)) return factsOf(Object.entries(value), units, `${labelOf({ ...quantity, name })} `);
    if (quantity.unit === "bytes") return [{ name, value, text: formatNumber(value / 1e6, 3), unit: "MB" }];
    return [{ name, value, text: formatValue(value), unit: value === null ? "" : quantity.unit }];
  });
}

function factsCard(title, facts) {
  return facts.length > 0 && card(title, table(null, facts.map(({ name, text, unit }) => [name, `${text} ${unit}`]), "facts"));
}

/** Such as the probes: a row for each record, and a column for each of their keys. */
function recordsCard(key, records, units) {
  const keys = [...new Set(Object.values(records).flatMap(Object.keys))];
  const rows = Object.entries(records).map(([name, record]) => [
    name,
    ...keys.map((each) => (Object.hasOwn(record, each) ? formatValue(record[each]) : "")),
  ]);
  const header = ["", ...keys.map((each) => labelOf(quantityOf(each, units)))];
  return card(key[0].toUpperCase() + key.slice(1).replaceAll("_", " "), table(header, rows, "numbers"));
}

function summaryParts({ summary, units }) {
  const entries = Object.entries(summary).filter(([key]) => !UNSHOWN_KEYS.includes(key));
  const among = (keys) => entries.filter(([key]) => keys.includes(key));
  const results = entries.filter(([key]) => !RUN_KEYS.includes(key) && !TIMING_KEYS.includes(key));
  const holdsRecords = ([, value]) =>
    typeof value === "object" && value !== null && Object.keys(value).length > 0 && Object.values(value).every(isRecord);
  const facts = factsOf(results.filter((entry) => !holdsRecords(entry)), units);
  const timings = factsOf([...Object.entries(summary.timing ?? {}), ...among(["stages"])], {});
  const intervals = Object.values(summary.ecg ?? {}).flatMap((lead) => lead?.qt_ms ?? []);
  const headlines = [
    ...facts.filter(({ name, value }) => name.startsWith("reentry") && value !== null).slice(0, 4),
    ...facts.filter(({ name }) => /^(qrs|t wave|map) (correlation|rms error)$/.test(name)),
    ...(intervals.length > 0 ? [{ name: "longest QT", value: Math.max(...intervals), unit: "ms" }] : []),
    ...facts.filter(({ name, value }) => typeof value === "number" && !name.startsWith("reentry") && !summary.ensemble),
  ].slice(0, MOST_TILES - 1);
  const shown = (value) => (typeof value === "string" ? value : formatNumber(value, 4));
  if (summary.timing?.solve_s) headlines.push({ name: "solved in", value: summary.timing.solve_s, unit: "s" });
  const tile = ({ name, value, unit }) =>
    box("tile", element("span", {}, name), element("b", {}, shown(value), element("small", {}, ` ${unit}`)));
  return {
    tiles: headlines.length > 0 && box("tiles", headlines.map(tile)),
    records: results.filter(holdsRecords).map(([key, records]) => recordsCard(key, records, units)),
    facts: [factsCard("Results", facts), factsCard("Run", factsOf(among(RUN_KEYS), {})), factsCard("Timings", timings)],
  };
}
