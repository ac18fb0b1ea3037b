import { plural } from "../base/wording.ts"
import { text, worded } from "../messages/message.ts"
import { GATES } from "../report/content/words.ts"
import type { TerminalOptions } from "../report/report.ts"
import { createPage, type Page, restOf } from "../report/terminal/page.ts"
import type { AuditedTest, PolicyAudit } from "./policy-audit.ts"

const LISTED = 5

/** What `--json` prints: each message in English, with its code and values beside it. */
export function policyDocument({ tests, untestable, untried, ...audit }: PolicyAudit): object {
  return {
    ...audit,
    tests: tests.map((test) => ({
      ...test,
      mismatches: test.mismatches.map(({ problem, ...mismatch }) => ({ ...mismatch, ...worded(problem) })),
    })),
    untestable: untestable.map(({ rule, why }) => ({ rule, ...worded(why) })),
    untried: untried.map(text),
    untriedDetails: untried,
  }
}

export function policyReport(audit: PolicyAudit, options: TerminalOptions): string {
  const page = createPage(options)
  const { file, status, tests, unbroken, untestable, untried } = audit
  const failed = tests.filter(({ passed }) => !passed)
  const section = (heading: string, entries: string[]): string[] =>
    entries.length > 0 ? [`${page.paint.bold(heading)}\n${entries.join("")}`] : []
  const item = (line: string): string => page.lines(line, `${page.paint.gray("·")} `, "  ")
  const closing = {
    passed: `${plural(tests.length, "test")} passed.`,
    failed: `${failed.length} of ${plural(tests.length, "test")} failed.`,
    undecided: untried.map(text).join(" "),
  }
  return [
    page.lines(page.paint.bold(`Tests of ${page.name(file)}`)) +
      (page.all ? tests : [])
        .map(({ name, passed }) => (passed ? page.lines(page.name(name), `${page.paint.green("✓")} `, "  ") : ""))
        .join(""),
    ...failed.map((test) => failureText(test, page)),
    ...section(
      `Rules that no ${failed.length > 0 ? "passing " : ""}test breaks`,
      unbroken.map((id) => item(page.name(id))),
    ),
    ...section(
      "Tests in which no rule applied",
      tests.flatMap(({ idle, name, place }) =>
        idle ? item(`${page.name(name)}  ${page.paint.dim(page.name(place))}`) : [],
      ),
    ),
    ...section(
      "Tools that may be mistyped",
      tests.flatMap(({ mistyped = [], name, place }) =>
        mistyped.map(({ tool, nearest }) =>
          item(`${page.name(`${tool} for ${nearest}, in ${name}`)}  ${page.paint.dim(page.name(place))}`),
        ),
      ),
    ),
    ...section(
      "Rules that cannot be tested",
      untestable.map(({ rule, why }) => item(`${page.name(rule)}: ${text(why)}`)),
    ),
    page.lines(`${page.paint[GATES[status].tone](GATES[status].mark)} ${closing[status]}`),
  ].join("\n")
}

function failureText({ name, place, mismatches }: AuditedTest, page: Page): string {
  const details = mismatches.flatMap(({ problem, findings }) => {
    const shown = page.all ? findings : findings.slice(0, LISTED)
    const evidence = shown.map(({ conversation, stepNumber, call, message }) => {
      const where = [conversation && `conversation ${conversation}`, stepNumber && `step ${stepNumber}`, call]
      return [page.name(where.filter(Boolean).join(", ")), page.text(message)].filter(Boolean).join(": ")
    })
    const lines = [...evidence, ...restOf(page, findings.length - shown.length, "finding")]
    return [page.lines(page.name(text(problem)), "    "), ...lines.map((line) => page.lines(line, "      "))]
  })
  const title = `${page.name(name)}  ${page.paint.dim(page.name(place))}`
  return page.lines(title, `${page.paint.red("✗")} `, "  ") + details.join("")
}
