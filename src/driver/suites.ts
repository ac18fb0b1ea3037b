import { relative } from "node:path"
import type { Asked } from "../channel/channel.ts"
import { reportOf } from "../evaluation/recorder.ts"
import { bilingual, say } from "../messages/language.ts"
import { labelOf } from "../report/content/agents.ts"
import { jsonReport } from "../report/json.ts"
import { maskedReports } from "../report/masked.ts"
import { printable } from "../report/printable.ts"
import type { Report, TerminalOptions } from "../report/report.ts"
import { save } from "../report/save.ts"
import { briefReport } from "../report/terminal/brief.ts"
import { createPage } from "../report/terminal/page.ts"
import type { TestResult } from "../report/test-results.ts"
import { openStore } from "../store/open-store.ts"
import type { Store } from "../store/store.ts"
import { type GivenSettings, withSettings } from "../suite/evaluate.ts"
import { loadSuite } from "../suite/load/load-suite.ts"
import { slotsOf } from "../suite/plan-trials.ts"
import { type Described, definitionOf, type Link } from "../suite/python/definition.ts"
import type { Suite } from "../suite/suite.ts"
import type { Slot } from "../suite/trial/set-up.ts"
import { type Caller, follow, followEnvironment } from "./caller.ts"
import { type Early, type Ending, goalAnswers, HostedEvaluation } from "./hosted-evaluation.ts"

const w = bilingual({
  warning: [(warning: string) => `warning: ${warning}\n`, (warning) => `警告：${warning}\n`],
  whole: [
    (id: string | undefined) => `To see a whole report: nofluke show ${id}\n`,
    (id) => `查看完整报告：nofluke show ${id}\n`,
  ],
  wrote: [(path: string) => `Wrote ${path}\n`, (path) => `已写入 ${path}\n`],
  notWritten: [
    (paths: string[]) => `No evaluation was finished, so nothing was written to ${paths.join(" or ")}.\n`,
    (paths) => `没有完成任何评测，因此没有写入 ${paths.join(" 和 ")}。\n`,
  ],
})

/** What the plugin says of a test when it cannot ask the engine. */
const pluginWords = bilingual({
  noTrial: ["No trial was run.", "没有运行任何试次。"],
  stoppedGate: ["The evaluation was stopped before its end.", "评测还没结束就被中止了。"],
  stopped: ["The evaluation was stopped.", "评测已中止。"],
  notMade: ["The evaluation could not be made. Its gate says why.", "评测无法进行，原因见它的 gate 测试。"],
})

// The requests of the pytest plugin, python/src/nofluke/_pytest/.

interface Setting extends Caller {
  store: string
  project?: string
  terminal: TerminalOptions
}

interface Listing {
  number: number
  name: string
  agents: string[]
  trials: number
  tests: { case: string; perturbation?: string; tags: string[] }[]
  words: typeof pluginWords
}

const suites: { suite: Suite; tests: Slot[] }[] = []
const evaluations: HostedEvaluation[] = []
/** The request in which pytest waits. It makes one at a time. */
let during: number | undefined

export async function load(
  { described, settings, ...caller }: Caller & { described: Described; settings: GivenSettings },
  { channel, id }: Asked,
): Promise<Listing> {
  follow(caller)
  during = id
  const link: Link = {
    notify: (...line) => channel.notify(...line),
    request<Result>(method: string, params?: unknown, within?: number): Promise<Result> {
      const answers = method === "suite.goal" && goalAnswers.getStore()
      if (!answers) return channel.request(method, params, within)
      const goal = (params as { function: number }).function
      if (!answers.has(goal)) answers.set(goal, channel.request(method, params, within))
      return answers.get(goal) as Promise<Result>
    },
  }
  const file = relative(".", described.file)
  const document = { value: definitionOf(link, described, () => during), locate: () => file }
  const suite = withSettings(await loadSuite(file, document), settings)
  const tests = slotsOf(suite.cases, 1, true)
  return {
    number: suites.push({ suite, tests }) - 1,
    name: suite.name,
    agents: [...suite.agents.keys()],
    trials: suite.settings.trials,
    tests: tests.map((test) => ({
      case: test.case.id,
      perturbation: test.perturbation?.id,
      tags: test.case.tags ?? [],
    })),
    words: { ...pluginWords },
  }
}

/** `tests` are places in the suite's listing. Gives the evaluation's number. */
export async function start(
  job: Setting & { suite: number; agent: string; tests: number[]; baseline?: string },
): Promise<number> {
  follow(job)
  const { suite, tests } = suites[job.suite] as (typeof suites)[number]
  const store = await openStore(job.store, { project: job.project, create: true })
  const chosen = job.tests.map((place) => tests[place] as Slot)
  return evaluations.push(new HostedEvaluation({ ...job, suite, tests: chosen, store })) - 1
}

interface Of {
  evaluation: number
  cwd: string
}

function resume({ evaluation, cwd }: Of, { id }: Asked): HostedEvaluation {
  during = id
  // A test in between may have evaluated something in another folder.
  process.chdir(cwd)
  return evaluations[evaluation] as HostedEvaluation
}

export function next(of: Of, asked: Asked): Promise<{ test: number } | Ending> {
  return resume(of, asked).next()
}

export function trial(of: Of & { lost?: string; env?: Caller["env"] }, asked: Asked): Promise<Early> {
  if (of.env) followEnvironment(of.env)
  return resume(of, asked).trial(of.lost)
}

export function stop(of: Of, asked: Asked): Promise<(TestResult | undefined)[]> {
  return resume(of, asked).stop()
}

/** Writes the files, and gives the summary for the terminal. Under pytest-xdist, other engines made the evaluations. */
export async function report(job: Setting & { evaluations: string[]; json?: string; html?: string }): Promise<string> {
  follow(job)
  const paths = [job.json, job.html].filter((path) => path !== undefined)
  if (job.evaluations.length === 0) return w.notWritten(paths)
  const store = await openStore(job.store, { project: job.project })
  try {
    const reports = await maskedReports(await Promise.all(job.evaluations.map((id) => storedReport(store, id))))
    const [page, all] = [createPage(job.terminal), reports.map(({ evaluation }) => evaluation)]
    const warnings = new Set(all.flatMap(({ conclusion }) => conclusion.warningDetails.map(say)))
    const lines = [...warnings].map((warning) => w.warning(printable(warning)))
    for (const one of reports) lines.push(await briefReport(page, one, labelOf(one.evaluation, all)))
    lines.push(w.whole(all[0]?.id))
    if (job.json !== undefined) await save(jsonReport(...reports), job.json)
    if (job.html !== undefined) {
      const note = (said: string): void => void lines.push(`${said}\n`)
      await save((await import("../report/html.ts")).htmlReport(reports, { note }), job.html)
    }
    lines.push(...paths.map(w.wrote))
    return lines.join("")
  } finally {
    await store.close()
  }
}

async function storedReport(store: Store, id: string): Promise<Report> {
  const read = async (one: string): Promise<Report> =>
    reportOf(store, (await store.getEvaluation(one)) as Report["evaluation"])
  const stored = await read(id)
  const { comparison } = stored.evaluation.conclusion
  return comparison ? { ...stored, baseline: await read(comparison.baseline.evaluation) } : stored
}
