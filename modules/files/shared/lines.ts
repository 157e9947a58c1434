export function ended(text: string): string {
  return text.endsWith('\n') ? text : `${text}\n`;
}
