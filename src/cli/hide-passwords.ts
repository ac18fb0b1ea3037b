/** A URL that was typed in the wrong place comes back in the message about it. */
export function hidePasswords(message: string): string {
  return message.replace(/(:\/\/[^\s:/@]{0,100}:)(?!PASSWORD@)[^\s@]{1,200}@/g, "$1***@")
}
