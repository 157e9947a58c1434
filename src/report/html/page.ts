import { createHash } from 'node:crypto';
import { STYLE } from './style.ts';

interface PageParts {
  /** As HTML, like the body. */
  readonly title: string;
  readonly body: string;
  /** Added to the rules that all pages share. */
  readonly style?: string;
  readonly script?: string;
}

/** A self-contained page, whose policy lets it load nothing and run no script but this one. */
export function htmlPage({ title, body, style = '', script }: PageParts): string {
  const hash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const policy = `default-src 'none'; ${script ? `script-src ${hash(script)}; ` : ''}style-src ${hash(STYLE + style)}`;
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE + style}</style>
</head>
<body>
${body}
${script ? `<script type="module">${script}</script>\n` : ''}</body>
</html>
`;
}
