import { createHash } from "node:crypto"

export interface Inline {
  element: string
  /** What lets it, and nothing else, through a content security policy. */
  source: string
}

/** `</script` would end the element, and `<!--` can hide its end. The escapes mean the same in a string or a pattern. */
export function inlineScript(code: string): Inline {
  const text = asParsed(code)
    .replace(/<\/(script)/gi, "<\\/$1")
    .replaceAll("<!--", "<!-\\x2d")
    .replaceAll("\0", "\\x00")
  return { element: `<script type="module">${text}</script>`, source: hashOf(text) }
}

export function inlineStyle(css: string): Inline {
  const text = asParsed(css).replace(/<\/(style)/gi, "<\\/$1")
  return { element: `<style>${text}</style>`, source: hashOf(text) }
}

export function attribute(text: string): string {
  return text.replace(/[&"<]/g, (char) => `&#${char.charCodeAt(0)};`)
}

/** A browser hashes the text after its parser has changed the line ends. */
function asParsed(text: string): string {
  return text.replace(/\r\n?/g, "\n")
}

function hashOf(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`
}
