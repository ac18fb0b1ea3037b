import type { Command } from "commander"
import { type Audit, audit } from "../audit/audit.ts"
import { auditPolicy, type PolicyAudit } from "../audit/policy-audit.ts"
import { policyDocument, policyReport } from "../audit/policy-report.ts"
import { auditDocument, auditReport } from "../audit/report.ts"
import { readSubject } from "../audit/subject.ts"
import { InputError } from "../base/errors.ts"
import { bilingual } from "../messages/language.ts"
import type { TerminalOptions } from "../report/report.ts"
import { findSuites } from "../suite/load/find-suites.ts"
import { checkSelection } from "../suite/plan-trials.ts"
import type { Suite } from "../suite/suite.ts"
import { exitCodeOfWorst } from "./exit.ts"
import { hostingAgents } from "./host-agents.ts"
import { clearProgress, printNote, printWarning, showProgress } from "./messages.ts"
import { collect, collectText, JSON_FLAG, wholeNumber } from "./options.ts"
import { printAsItIs, printJson, terminalOptions } from "./output.ts"

const w = bilingual({
  noSuite: [
    "--agent is for a suite. The tests of a policy run no agent.",
    "--agent 只用于测试集。策略的测试不运行智能体。",
  ],
  leftOut: [
    (file: string) => `${file} has no such agent, and was left out.`,
    (file) => `${file} 没有这个智能体，已跳过。`,
  ],
  noFinding: [(id: string) => `--accept ${id} names no finding.`, (id) => `--accept ${id} 不对应任何审查结果。`],
})

interface Options {
  agent?: string[]
  accept?: string[]
  maxMutants: number
  all?: boolean
  json?: boolean
}

interface Result {
  audit?: Audit
  tests?: PolicyAudit
}

export function declare(command: Command): void {
  command
    .argument("[files...]", "policies, suites or folders of suites (default: every suite under this folder)")
    .option("-a, --agent <name>", "mutate only this agent's runs; may be repeated", collect)
    .option("--accept <id>", "let this finding stand; may be repeated", collectText)
    .option("--max-mutants <n>", "mutate no further run after this many", wholeNumber(1, 10_000_000), 10_000)
    .option("--all", "list every test, case and mutant")
    .option(...JSON_FLAG)
    .action(auditCommand)
}

async function auditCommand(paths: string[], options: Options): Promise<void> {
  const { agent, accept = [], maxMutants } = options
  const results = await hostingAgents(async (): Promise<Result[]> => {
    // Mistakes in any file are found before an agent is run.
    const subjects: { suite?: Suite; tests?: PolicyAudit }[] = []
    for (const file of await findSuites(paths)) {
      const { suite, policy, policyFile } = await readSubject(file)
      ;(suite ?? policy)?.warnings.forEach(printWarning)
      subjects.push({ suite, tests: policy && auditPolicy(policy, policyFile) })
    }
    const suites = subjects.flatMap(({ suite }) => suite ?? [])
    if (suites.length > 0) checkSelection(suites, { agent })
    else if (agent) throw new InputError(w.noSuite)
    const results: Result[] = []
    for (const { suite, tests } of subjects) {
      const agents = [...(suite?.agents.keys() ?? [])].filter((name) => agent?.includes(name) ?? true)
      if (suite && agents.length === 0) printNote(w.leftOut(suite.file))
      else
        results.push({
          tests,
          audit: suite && (await audit(suite, { agents, maxMutants, accept, progress: showProgress })),
        })
    }
    return results
  })
  clearProgress()
  for (const id of accept) if (!results.some(({ audit }) => audit?.accepted.includes(id))) printWarning(w.noFinding(id))
  if (options.json) for (const one of results) await printJson(documentOf(one))
  else await printAsItIs([results.flatMap((one) => reportsOf(one, terminalOptions(options))).join("\n")])
  process.exitCode = exitCodeOfWorst(results.map(statusOf))
}

function statusOf({ audit, tests }: Result): Audit["status"] {
  const statuses = [audit?.status, tests?.status]
  return statuses.includes("failed") ? "failed" : statuses.includes("undecided") ? "undecided" : "passed"
}

function documentOf(result: Result): object {
  const policy = result.tests && policyDocument(result.tests)
  return result.audit ? { ...auditDocument(result.audit), status: statusOf(result), policy } : { ...policy }
}

/** The tests come last where they are what fails, so that the last line agrees with the exit code. */
function reportsOf(result: Result, options: TerminalOptions): string[] {
  const { audit, tests } = result
  const reports = [tests && policyReport(tests, options), audit && auditReport(audit, options)]
  return (audit?.status === statusOf(result) ? reports : reports.reverse()).filter((one) => one !== undefined)
}
