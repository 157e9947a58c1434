// Text from hosts must not move the cursor, retitle the window or reorder a line.

const SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z]|[78=>])/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** Drops whole escape sequences, such as colours, which are only noise in a log. `harmless` deals with what is left. */
export function withoutEscapes(text: string): string {
  return text.replace(SEQUENCE, '');
}

/** Spells out every control character but tab and newline. */
export function harmless(text: string): string {
  return text.replace(CONTROL, (character) => {
    if (character === '\r') return '\\r';
    const code = character.charCodeAt(0);
    return code > 0xff ? unicodeEscape(character) : `\\x${code.toString(16).padStart(2, '0')}`;
  });
}

/** For a name, which has to stay on its line. */
export function harmlessLine(text: string): string {
  return harmless(text).replaceAll('\n', '\\n');
}

/** For what a program printed. */
export function harmlessOutput(text: string): string {
  return harmless(withoutEscapes(text).replace(/\r\n?/g, '\n'));
}

/** The same document, with the control characters that JSON allows in a string escaped too. */
export function harmlessJson(json: string): string {
  return json.replace(CONTROL, unicodeEscape);
}

function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
