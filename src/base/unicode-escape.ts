/** The text as JSON's escapes, one for each UTF-16 unit. */
export function unicodeEscape(text: string): string {
  return text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
}
