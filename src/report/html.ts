import { createHash } from "node:crypto"
import { language } from "../messages/language.ts"
import { answersOf, type Packing } from "./html/answers.ts"
import { inChunks } from "./in-chunks.ts"
import { appFile, contentPolicy, pageStart } from "./pages/app-files.ts"
import type { Report } from "./report.ts"

interface Inline {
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

function attribute(text: string): string {
  return text.replace(/[&"<]/g, (char) => `&#${char.charCodeAt(0)};`)
}

/** A browser hashes the text after its parser has changed the line ends. */
function asParsed(text: string): string {
  return text.replace(/\r\n?/g, "\n")
}

function hashOf(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`
}

interface HtmlOptions extends Packing {
  /** Opens at what changed since the baseline. */
  compares?: boolean
}

/** The app that `nofluke serve` serves, with the answers that it would get from the server. */
export async function* htmlReport(reports: Report[], options: HtmlOptions): AsyncGenerator<string> {
  const [script, style] = [inlineScript(await appFile("app.js")), inlineStyle(await appFile("app.css"))]
  const policy = contentPolicy({ script: script.source, style: style.source, connect: "'none'" })
  yield pageStart(
    [
      `<meta http-equiv="content-security-policy" content="${policy}">`,
      `<meta name="nofluke-start" content="${attribute(startOf(reports, options))}">`,
      `<meta name="nofluke-language" content="${language()}">`,
      style.element,
    ].join("\n"),
    language(),
  )
  yield* inChunks(
    answersOf(reports, options),
    ({ path, packed }) => `<script type="application/octet-stream" data-path="${attribute(path)}">${packed}</script>\n`,
  )
  yield `${script.element}\n`
}

function startOf([report, ...others]: Report[], { compares }: HtmlOptions): string {
  if (!report || others.length > 0) return "/evaluations"
  const { evaluation, baseline } = report
  return compares && baseline
    ? `/compare?${new URLSearchParams({ baseline: baseline.evaluation.id, candidate: evaluation.id })}`
    : `/evaluations/${encodeURIComponent(evaluation.id)}`
}
