// Draws docs/images/speed.svg from the tables in docs/reference/figures.md: node --import toolhaft/register scripts/draw-chart.ts
import { readFileSync, writeFileSync } from "node:fs";

const PANELS = [
  { heading: "One call", title: "One call, JSON text to result", unit: "µs" },
  { heading: "One agent step", title: "One agent step", unit: "µs" },
  { heading: "1,000 parallel calls", title: "1,000 parallel calls in a step", unit: "ms" },
];
const [PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT] = [300, 98, 130, 24];
const figures = readFileSync(new URL("../docs/reference/figures.md", import.meta.url), "utf8");

type Row = { name: string; text: string; value: number };

/** The first table under a heading, fastest first. */
function rowsUnder(heading: string, unit: string): Row[] {
  const table = /^\|.*?\n\n/ms.exec(figures.slice(figures.indexOf(`### ${heading}\n`)))?.[0] ?? "";
  const [header = [], , ...rows] = table
    .trim()
    .split("\n")
    .map((line) =>
      line
        .split("|")
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
  return rows
    .map((cells) => ({ name: cells[0]?.replace(/ \(.*/, "") ?? "", text: cells[header.indexOf(unit)] ?? "" }))
    .map((row) => ({ ...row, value: Number(row.text.replaceAll(",", "")) }))
    .filter(({ name }) => name !== "Floor")
    .sort((a, b) => a.value - b.value);
}

function panel({ heading, title, unit }: (typeof PANELS)[number], position: number): string {
  const rows = rowsUnder(heading, unit);
  const values = rows.map(({ value }) => value);
  // The slowest is up to thousands of times the fastest, so lengths are logarithmic, from half of the fastest.
  const origin = Math.min(...values) / 2;
  const bars = rows.map(({ name, text, value }, index) => {
    const y = 46 + index * ROW_HEIGHT;
    const width = Math.round((BAR_WIDTH * Math.log(value / origin)) / Math.log(Math.max(...values) / origin));
    return `<g class="${name === "Toolhaft" ? "ours" : "peer"}"><text y="${y + 12}">${name}</text>
<rect x="${LABEL_WIDTH}" y="${y}" width="${width}" height="15" rx="2"/><text x="${LABEL_WIDTH + width + 6}" y="${y + 12}">${text} ${unit}</text></g>`;
  });
  return `<g transform="translate(${16 + position * PANEL_WIDTH})"><text class="title" y="28">${title}</text>\n${bars.join("\n")}</g>`;
}

const width = PANELS.length * PANEL_WIDTH + 20;
writeFileSync(
  new URL("../docs/images/speed.svg", import.meta.url),
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} 222" font-family="system-ui, sans-serif" font-size="12" fill="#1f2933">
<style>.title, .ours { font-weight: 600 } .title { font-size: 13px } .ours rect { fill: #0f766e } .peer rect { fill: #b8c2cc }</style>
<rect width="100%" height="100%" rx="8" fill="#fff"/>
${PANELS.map(panel).join("\n")}
<text x="16" y="210" fill="#52606d">CPU time; shorter is better. Bars are on a logarithmic scale. The AI SDK has no bare call, so its one call is a step of generateText.</text>
</svg>
`,
);
