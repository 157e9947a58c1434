export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f6f8fa; --line: #d8dee4; --text: #1f2328; --faint: #636c76;
  --red: #cf222e; --amber: #9a6700; --green: #1a7f37; --purple: #8250df; --blue: #0969da;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0d1117; --panel: #161b22; --line: #30363d; --text: #e6edf3; --faint: #9198a1;
    --red: #ff7b72; --amber: #e3b341; --green: #56d364; --purple: #bc8cff; --blue: #79c0ff;
  }
}
* { box-sizing: border-box; }
body { max-width: 1200px; margin: 0 auto; padding: 24px 24px 80px; background: var(--page); color: var(--text); font: 14px/1.45 system-ui, sans-serif; }
h1 { margin: 0; font-size: 24px; }
h2 { margin: 28px 0 10px; font-size: 17px; }
h3 { display: flex; flex-wrap: wrap; gap: 2px 10px; align-items: baseline; margin: 0; font-size: 14px; overflow-wrap: anywhere; }
p { margin: 4px 0; }
pre { max-height: 420px; margin: 8px 0 0; padding: 8px 12px; overflow: auto; border-radius: 6px; background: var(--panel); font: 12.5px/1.45 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
input, select, button { font: inherit; }
button { cursor: pointer; }
.faint { color: var(--faint); font-weight: normal; }
.added { color: var(--green); }
.removed { color: var(--red); }

.failed, .unreachable { --tint: var(--red); }
.changed { --tint: var(--amber); }
.ok { --tint: var(--green); }
.ignored, .rescued { --tint: var(--purple); }
.unfinished, .unknown { --tint: var(--blue); }
.skipped { --tint: var(--faint); }
.badge, td button, #caveats li { color: var(--tint); background: color-mix(in srgb, var(--tint) 14%, var(--page)); }
.badge { padding: 1px 9px; border-radius: 12px; font-size: 12px; font-weight: 600; white-space: nowrap; }
#totals, .legend { display: flex; flex-wrap: wrap; gap: 6px; margin: 10px 0; }
#totals .badge { padding: 4px 12px; font-size: 14px; border-radius: 6px; }
#caveats { margin: 0; padding: 0; list-style: none; }
#caveats li { margin-top: 6px; padding: 8px 12px; border-radius: 6px; }

#controls { position: sticky; top: 0; z-index: 4; display: flex; flex-wrap: wrap; gap: 10px; align-items: center; padding: 10px 0; border-bottom: 1px solid var(--line); background: var(--page); }
#filter { flex: 1 1 240px; }
#filter, select, dialog form button, section > div > button { padding: 6px 10px; border: 1px solid var(--line); border-radius: 6px; background: var(--page); color: inherit; }
article { margin: 10px 0; padding: 10px 12px; border: 1px solid var(--line); border-radius: 8px; }
.hosts { max-height: 4.4em; overflow: auto; color: var(--blue); }

.scroll { max-height: 85vh; overflow: auto; }
table { border-spacing: 0; }
th { background: var(--page); font-weight: normal; text-align: left; white-space: nowrap; }
th:first-child { position: sticky; left: 0; max-width: 360px; padding-right: 16px; overflow: hidden; text-overflow: ellipsis; }
thead th { position: sticky; top: 0; z-index: 1; vertical-align: bottom; font-size: 12px; }
thead th:first-child { z-index: 2; }
thead div { overflow: hidden; text-overflow: ellipsis; }
.wide thead div { width: 120px; padding: 0 4px; text-align: center; }
.narrow thead div { max-height: 170px; margin: 0 auto 4px; writing-mode: vertical-rl; rotate: 180deg; }
.play, .play th { padding-top: 10px; font-weight: 600; }
td { padding: 1px; }
td button { display: block; width: 100%; min-width: 22px; height: 22px; padding: 0; border: 0; border-radius: 4px; font-size: 12px; }
td button.changed { background: color-mix(in srgb, #f2b400 38%, var(--page)); }
td button.failed, td button.unreachable { color: var(--page); background: var(--tint); }
td button:hover { outline: 2px solid var(--tint); }

.lane { display: grid; grid-template-columns: minmax(120px, 30%) 1fr 64px; gap: 12px; align-items: center; }
.lane:hover { background: var(--panel); }
.lane > span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.lane > .faint { text-align: right; font-variant-numeric: tabular-nums; }
.lane > div { position: relative; height: 22px; border-inline: 1px solid var(--line); }
.lane i { position: absolute; top: 5px; min-width: 3px; height: 12px; border-radius: 3px; background: var(--tint); }

dialog { width: min(860px, 92vw); padding: 0; border: 1px solid var(--line); border-radius: 10px; background: var(--page); color: inherit; }
dialog::backdrop { background: #0007; }
dialog form { float: right; margin: 12px; }
dialog > div { padding: 16px; }
dialog article { clear: both; }
`;
