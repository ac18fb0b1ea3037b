import { survey } from "./content/survey.ts"
import { closing } from "./markdown/closing.ts"
import { overview } from "./markdown/overview.ts"
import { runLists } from "./markdown/run-lists.ts"
import type { Report } from "./report.ts"

/** GitHub refuses a comment of over 65,536 characters. The difference is for the headings of the lists. */
const LENGTH = 60_000

/** A summary for a pull-request comment or a CI page. */
export async function* markdownReport(report: Report): AsyncGenerator<string> {
  const listings = await survey(report)
  const [head, tail] = [overview(report.evaluation), closing(report.evaluation)]
  yield head
  yield* runLists(report.evaluation, listings, LENGTH - head.length - tail.length)
  yield tail
}
