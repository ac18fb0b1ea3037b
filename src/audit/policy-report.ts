import { plural } from "../base/wording.ts"
import { count } from "../messages/figures.ts"
import { bilingual, say } from "../messages/language.ts"
import { text, worded } from "../messages/message.ts"
import { GATES } from "../report/content/words.ts"
import type { TerminalOptions } from "../report/report.ts"
import { createPage, type Page, restOf } from "../report/terminal/page.ts"
import type { AuditedTest, PolicyAudit } from "./policy-audit.ts"

const w = bilingual({
  passed: [(tests: number) => `${plural(tests, "test")} passed.`, (tests) => `${count(tests)} 项测试全部通过。`],
  failed: [
    (failed: number, tests: number) => `${failed} of ${plural(tests, "test")} failed.`,
    (failed, tests) => `${count(tests)} 项测试中有 ${failed} 项未通过。`,
  ],
  title: [(file: string) => `Tests of ${file}`, (file) => `${file} 的测试`],
  unbroken: [
    (someFailed: boolean) => `Rules that no ${someFailed ? "passing " : ""}test breaks`,
    (someFailed) => `没有被任何${someFailed ? "已通过的" : ""}测试违反过的规则`,
  ],
  idle: ["Tests in which no rule applied", "没有任何规则适用的测试"],
  mistyped: ["Tools that may be mistyped", "可能拼错的工具名"],
  untestable: ["Rules that cannot be tested", "无法测试的规则"],
  meant: [
    (tool: string, nearest: string, name: string) => `${tool} for ${nearest}, in ${name}`,
    (tool, nearest, name) => `${name} 中的 ${tool}，可能应为 ${nearest}`,
  ],
  about: [(what: string, said: string) => `${what}: ${said}`, (what, said) => `${what}：${said}`],
  place: [(parts: string[]) => parts.join(", "), (parts) => parts.join("，")],
  conversation: [
    (conversation: number) => `conversation ${conversation}`,
    (conversation) => `第 ${conversation} 段对话`,
  ],
  step: [(stepNumber: number) => `step ${stepNumber}`, (stepNumber) => `第 ${stepNumber} 步`],
})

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
    passed: w.passed(tests.length),
    failed: w.failed(failed.length, tests.length),
    undecided: untried.map(say).join(" "),
  }
  return [
    page.lines(page.paint.bold(w.title(page.name(file)))) +
      (page.all ? tests : [])
        .map(({ name, passed }) => (passed ? page.lines(page.name(name), `${page.paint.green("✓")} `, "  ") : ""))
        .join(""),
    ...failed.map((test) => failureText(test, page)),
    ...section(
      w.unbroken(failed.length > 0),
      unbroken.map((id) => item(page.name(id))),
    ),
    ...section(
      w.idle,
      tests.flatMap(({ idle, name, place }) =>
        idle ? item(`${page.name(name)}  ${page.paint.dim(page.name(place))}`) : [],
      ),
    ),
    ...section(
      w.mistyped,
      tests.flatMap(({ mistyped = [], name, place }) =>
        mistyped.map(({ tool, nearest }) =>
          item(`${page.name(w.meant(tool, nearest, name))}  ${page.paint.dim(page.name(place))}`),
        ),
      ),
    ),
    ...section(
      w.untestable,
      untestable.map(({ rule, why }) => item(w.about(page.name(rule), say(why)))),
    ),
    page.lines(`${page.paint[GATES[status].tone](GATES[status].mark)} ${closing[status]}`),
  ].join("\n")
}

function failureText({ name, place, mismatches }: AuditedTest, page: Page): string {
  const details = mismatches.flatMap(({ problem, findings }) => {
    const shown = page.all ? findings : findings.slice(0, LISTED)
    const evidence = shown.map((finding) => {
      const { conversation, stepNumber, call } = finding
      const where = [conversation && w.conversation(conversation), stepNumber && w.step(stepNumber), call]
      const [at, said] = [w.place(where.flatMap((part) => part || [])), page.text(say(finding))]
      return at ? w.about(page.name(at), said) : said
    })
    const lines = [...evidence, ...restOf(page, findings.length - shown.length, "finding")]
    return [page.lines(page.name(say(problem)), "    "), ...lines.map((line) => page.lines(line, "      "))]
  })
  const title = `${page.name(name)}  ${page.paint.dim(page.name(place))}`
  return page.lines(title, `${page.paint.red("✗")} `, "  ") + details.join("")
}
