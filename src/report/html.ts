import { answersOf, type Packing } from "./html/answers.ts"
import { attribute, inlineScript, inlineStyle } from "./html/elements.ts"
import { inChunks } from "./in-chunks.ts"
import { appFile, contentPolicy, pageStart } from "./pages/app-files.ts"
import type { Report } from "./report.ts"

export interface HtmlOptions extends Packing {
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
      style.element,
    ].join("\n"),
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
