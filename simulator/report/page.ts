const STYLE = `
body { font: 14px/1.45 system-ui, sans-serif; color: #1f2430; background: #fff; margin: 24px auto; max-width: 1200px; padding: 0 20px }
h1 { font-size: 20px; margin: 0; overflow-wrap: anywhere }
p { color: #586071; margin: 4px 0 12px }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 4px 14px; text-align: right; border-bottom: 1px solid #e3e6ec }
canvas { width: 100%; display: block; cursor: grab; touch-action: none }
svg { max-width: 720px; font-size: 12px; fill: #586071 }
#legend span { margin-right: 16px; white-space: nowrap; display: inline-block }
#legend i { display: inline-block; width: 11px; height: 11px; margin-right: 5px; border-radius: 2px }
#tip { position: fixed; background: #1f2430; color: #fff; padding: 5px 9px; border-radius: 4px; pointer-events: none; white-space: pre }`;

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Data for a page's script. No text in it can end the element. */
export function dataScript(id: string, data: unknown): string {
  return `<script id="${id}" type="application/json">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>`;
}

/** A page that needs no other file. `title` and `subtitle` are text, and `body` is HTML. */
export function page(title: string, subtitle: string, body: string): string {
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(title)}</title><style>${STYLE}</style>
<h1>${escapeHtml(title)}</h1><p>${escapeHtml(subtitle)}</p>
${body}
</html>
`;
}
