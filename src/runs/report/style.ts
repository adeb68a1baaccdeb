/** The report's style sheet. It follows the reader's theme on a screen, and is always light on paper. */
export const STYLE = `
:root { color-scheme: light; --page: #fff; --sunken: #f4f5f7; --line: #dde1e6; --text: #181d25; --soft: #566070; --accent: #1668b8; }
@media screen and (prefers-color-scheme: dark) {
  :root { color-scheme: dark; --page: #12161c; --sunken: #1b2028; --line: #2f3743; --text: #e6e9ee; --soft: #a0a9b7; --accent: #62aef0; }
}
.series-0 { color: light-dark(#1668b8, #62aef0); }
.series-1 { color: light-dark(#d56a00, #f0a63a); }
.series-2 { color: light-dark(#009e73, #2ec49a); }
.series-3 { color: light-dark(#cc79a7, #e39bc4); }
.series-4 { color: light-dark(#56b4e9, #c3e4fb); }
.series-5 { color: light-dark(#a89400, #f0e442); }
.series-6 { color: light-dark(#3b2f6b, #8f7ae8); }
body { max-width: 1080px; margin: 0 auto; padding: 32px 20px; background: var(--page); color: var(--text);
  font: 14px/1.5 -apple-system, 'Segoe UI', Inter, system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 24px; }
h2 { margin: 36px 0 8px; font-size: 17px; }
h3 { margin: 20px 0 4px; font-size: 14px; }
h2, h3, summary { break-after: avoid; }
p { margin: 6px 0; }
a { color: var(--accent); }
small, .note, thead th { color: var(--soft); font-size: 12px; font-weight: 400; }
summary { margin: 8px 0; color: var(--accent); cursor: pointer; }
code, pre { font: 12px/1.5 ui-monospace, Menlo, Consolas, 'Liberation Mono', monospace; white-space: pre-wrap; }
pre { margin: 6px 0; padding: 8px 10px; border-radius: 6px; background: var(--sunken); }
table { width: 100%; margin: 10px 0; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 6px 12px 6px 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: baseline; }
tbody th { font-weight: 500; }
tr, figure, .replies { break-inside: avoid; }
.scores, .replies { table-layout: fixed; }
.scores :is(th, td):nth-child(2) { width: 3.2em; }
.scores th:first-child { width: 28%; }
.scores small { display: inline-block; overflow-wrap: normal; }
.scores div { line-height: 1.3; }
.real { color: var(--accent); font-weight: 700; }
.replies :is(th, td) { font-size: 13px; font-weight: 400; white-space: pre-wrap; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 20px; padding: 0; list-style: none; }
.swatch { width: 20px; height: 8px; margin-right: 6px; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(280px, 1fr)); gap: 16px; }
figure { margin: 0; }
figcaption { font-size: 13px; font-weight: 600; }
text { fill: var(--soft); font-size: 10px; }
circle { fill: currentColor; }
.grid { stroke: var(--line); }
.line { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round; }
.band { fill: currentColor; opacity: 0.17; }
@page { margin: 16mm; }
@media print {
  body { padding: 0; font-size: 12px; }
  small, .note, thead th, code, pre, figcaption, .replies :is(th, td) { font-size: 10px; }
  .charts { grid-template-columns: repeat(3, 1fr); }
  .files, details:not([open]) { display: none; }
}
`;
