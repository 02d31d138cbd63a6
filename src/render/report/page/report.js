function pageHeader(data) {
  const { nodes, device_name: device, resumed_at_ms: resumedMs } = data.summary;
  const physics = settingsOf(data.case).get("").find(([key]) => key === "physics")?.[1];
  const kind = physics && plainSetting(physics);
  const facts = [
    kind,
    nodes > 1 && `${nodes.toLocaleString("en")} ${kind === "cell" ? "cells" : "nodes"}`,
    device,
    resumedMs !== undefined && `resumed at ${formatNumber(resumedMs / data.time_unit_ms)} ${data.time_unit}`,
    `tecido ${data.version}`,
  ];
  return element("header", {}, element("h1", {}, data.title), element("p", {}, facts.filter(Boolean).join("  ·  ")));
}

function notice(className, title, texts) {
  const lines = texts.map((text) => element("p", {}, text));
  return texts.length > 0 && box(`notice ${className}`, element("b", {}, title), lines);
}

function branchLines({ summary, time_unit: unit, time_unit_ms: unitMs }) {
  const change = ({ key, was, now }) => `${key} was ${was ?? "absent"}, and is ${now ?? "absent"}.`;
  return (summary.branches ?? []).flatMap((branch) => [
    `At ${formatNumber(branch.at_ms / unitMs)} ${unit} it branched from ${branch.from}.`,
    ...branch.changes.map(change),
  ]);
}

function picturesCard(title, pictures, className = "pictures") {
  const figure = ({ file, png }) => {
    if (!png) return element("p", { className: "note" }, `${file} is in the folder.`);
    const made = element("figure", { title: file }, element("img", { src: `data:image/png;base64,${png}`, alt: file }));
    made.onclick = () => made.classList.toggle("large");
    return made;
  };
  return pictures.length > 0 && card(title, box(className, pictures.map(figure)));
}

async function showLiveParts(data, into) {
  const clock = { followers: [], seek: null };
  const overTime = data.tables.filter((source) => source.columns);
  const traces = (await Promise.all(overTime.map((source) => tracesCard(source, data, clock)))).filter(Boolean);
  const { scene } = data;
  const hasView = scene?.nodes > 0 && scene.films.length + scene.maps.length > 0;
  const viewer = hasView && new Viewer(data, await unpackGeometry(scene), clock);
  if (viewer) into.append(box("viewer", viewer.element));
  if (traces.length > 0) into.append(box("traces", traces));
  if (viewer) await viewer.start();
  for (const [title, inset] of Object.entries(data.insets)) {
    const own = new Viewer({ ...data, scene: inset, summary: {} }, await unpackGeometry(inset), { followers: [] }, title);
    into.append(box("viewer", own.element));
    await own.start();
  }
}

function showReport(data) {
  data.units = { ...data.summary.units, ...data.units };
  document.title = `${data.title} · tecido`;
  const { tiles, records, facts } = summaryParts(data);
  const live = box("live");
  const isEcgPaper = ({ file }) => file === "leads.png";
  const pictures = picturesCard("Pictures", data.pictures.filter((picture) => !isEcgPaper(picture)));
  const hasLiveParts = Boolean(data.scene) || data.tables.some((source) => source.columns);
  const parts = [
    pageHeader(data),
    notice("stopped", "This run did not finish", data.why_stopped ? [data.why_stopped] : []),
    notice("warned", "Warnings", [...data.warnings, ...(data.summary.warnings ?? [])]),
    notice("warned", "This run goes on from another", branchLines(data)),
    tiles,
    picturesCard("Fitted and measured leads", data.pictures.filter(isEcgPaper), "paper"),
    hasLiveParts ? live : pictures,
    ...records,
    ...data.tables.filter((source) => source.rows).map(rowsCard),
    facts.some(Boolean) && box("columns", facts),
    hasLiveParts && pictures,
    caseCard(data.case),
  ];
  document.body.append(element("main", {}, parts));
  showLiveParts(data, live).catch((error) => {
    live.before(notice("warned", "This browser cannot show the maps and traces", [String(error)]));
    console.error(error);
  });
}
