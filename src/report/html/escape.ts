/** Text as it may stand in HTML or XML, in an element or between double quotes. */
export function escapeMarkup(text: string): string {
  return text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
}
