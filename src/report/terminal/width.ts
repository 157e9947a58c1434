const NARROW_TEXT = /^[ -~]*$/;
const INVISIBLE = /[\p{Mn}\p{Me}\p{Cf}]/u;
const WIDE =
  /[\u1100-\u115f\u2e80-\u303e\u3041-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\uffe0-\uffe6\u{20000}-\u{3fffd}\p{Emoji_Presentation}]/u;

/** How many columns of a terminal a line without control characters takes. */
export function widthOf(text: string): number {
  if (NARROW_TEXT.test(text)) return text.length;
  let width = 0;
  for (const character of text) width += columnsOf(character);
  return width;
}

/** Cuts a line to `width` columns, ending it with an ellipsis if anything was lost. */
export function clip(text: string, width: number): string {
  let [used, kept] = [0, ''];
  for (const character of text) {
    used += columnsOf(character);
    if (used > width) return `${kept}…`;
    if (used < width) kept += character;
  }
  return text;
}

export function padTo(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - widthOf(text)));
}

function columnsOf(character: string): number {
  if (INVISIBLE.test(character)) return 0;
  return WIDE.test(character) ? 2 : 1;
}
