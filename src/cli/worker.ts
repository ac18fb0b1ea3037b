import { createServer } from "node:http"
import type { Command } from "commander"
import { InputError } from "../base/errors.ts"
import { bilingual } from "../messages/language.ts"
import { message, text } from "../messages/message.ts"
import { Team } from "../queue/team.ts"
import { ownGrading, takeGrading } from "../server/grading.ts"
import { Health, whyNotReady } from "../server/health.ts"
import { listen } from "../server/listen.ts"
import { loadModules } from "../server/modules.ts"
import { closeThreads, type Threads, threadsFor } from "../server/threads.ts"
import { isPostgres } from "../store/location.ts"
import { storeKey } from "../store/store-key.ts"
import { SuiteWorker } from "../suite/distributed/suite-worker.ts"
import { findSuites } from "../suite/load/find-suites.ts"
import { signalled } from "./exit.ts"
import { hostingAgents } from "./host-agents.ts"
import { printNote, printWarning, seldom } from "./messages.ts"
import { loadMonitoring, type MonitorOptions } from "./monitor-settings.ts"
import {
  CONFIG,
  IDLE,
  KEEPS_TRAFFIC,
  once,
  POLICY,
  PRICES,
  queueOption,
  REDACT,
  storeOption,
  wholeNumber,
} from "./options.ts"

const w = bilingual({
  cutShort: [
    "The worker ended by itself, as when an agent calls process.exit.",
    "工作进程自行退出了，例如智能体调用了 process.exit。",
  ],
  needsPostgres: [
    "A worker needs a store that it shares with others. Give --store a postgres:// URL.",
    "工作进程需要与其他进程共用存储。请给 --store 一个 PostgreSQL 地址（`postgres://`）。",
  ],
  noSuites: ["With --no-grading, name the suites to run.", "使用 --no-grading 时，请指定要运行的测试集。"],
  takes: [
    (name: string, jobs: string[]) => `The worker ${name} takes ${jobs.join(", ")}.`,
    (name, jobs) => `工作进程 ${name} 已开始接收任务：${jobs.join("、")}。`,
  ],
  grading: ["the grading of served runs", "为生产环境的运行评分"],
  finishing: ["Finishing the jobs in hand.", "正在完成手头的任务。"],
})

interface Options extends MonitorOptions {
  queue?: string
  grading: boolean
  concurrency?: number
  port?: number
  host?: string
}

export function declare(command: Command): void {
  command
    .argument("[suites...]", "files or folders, whose trials it runs for `eval --distributed`")
    .option(...POLICY)
    .option(...PRICES)
    .option(...CONFIG)
    .option(...IDLE)
    .option(...REDACT)
    .option("--no-grading", "take only trials, though NOFLUKE_KEY is set")
    .option("--concurrency <n>", "trials of each suite at a time (default: the suite's, or 4)", wholeNumber(1, 1000))
    .option("--port <n>", "answer /healthz and /readyz here; 0 picks a port", wholeNumber(0, 65_535))
    .option("--host <address>", "where to answer them (default: 127.0.0.1)", once)
    .addOption(storeOption(KEEPS_TRAFFIC))
    .addOption(queueOption())
    .action(worker)
}

async function worker(paths: string[], options: Options): Promise<void> {
  const { store, queue, port, host = "127.0.0.1" } = options
  if (!isPostgres(store)) throw new InputError(w.needsPostgres)
  if (paths.length === 0 && !options.grading) throw new InputError(w.noSuites)
  const isGrading = options.grading && Boolean(paths.length === 0 || process.env.NOFLUKE_KEY || options.policy)
  const monitoring = isGrading ? await loadMonitoring(options) : undefined
  const warn = seldom(printWarning)
  const health = new Health()

  await hostingAgents(async () => {
    const suites: SuiteWorker[] = []
    let team: Team | undefined
    let threads: Threads | undefined
    try {
      for (const file of paths.length > 0 ? await findSuites(paths) : [])
        suites.push(await SuiteWorker.open(file, { ...options, warn }))
      team = await Team.join({ store, queue, role: "worker", warn })
      if (port !== undefined) printNote(`Probes are answered on ${await answerProbes(team, health, host, port)}`)
      if (monitoring) {
        const projects = monitoring.settings({ key: await storeKey(store, team.home), values: [] })
        threads = threadsFor(projects, (await loadModules(["grading"])).addresses)
        await threads.settler.open()
        await takeGrading(team, monitoring.offer, { grading: ownGrading(threads, health, warn), projects, warn })
      }
      for (const suite of suites) await suite.takeFrom(team)
      const stopped = signalled()
      printNote(
        w.takes(
          team.member.name,
          team.member.takes.map(({ what }) => (what === monitoring?.offer.what ? w.grading : what)),
        ),
      )
      await stopped
      printNote(w.finishing)
    } finally {
      await Promise.all([...suites.map((suite) => suite.close()), monitoring && team?.withdraw(monitoring.offer)])
      await team?.leave()
      if (threads) await closeThreads(threads)
    }
  }, w.cutShort)
}

function answerProbes({ home, member }: Team, health: Health, host: string, port: number): Promise<string> {
  async function answerTo(path?: string): Promise<[code: number, body: object]> {
    if (path === "/healthz") return [200, { status: "ok" }]
    if (path !== "/readyz") return [404, { status: "no such probe" }]
    const why =
      member.takes.length > 0
        ? await whyNotReady(() => home.projects.list(), health, host)
        : message("worker_takes_no_jobs")
    return why ? [503, { status: "not ready", error: text(why), ...why }] : [200, { status: "ready" }]
  }
  const server = createServer(async ({ url }, response) => {
    const [code, body] = await answerTo(url)
    response.writeHead(code, { "content-type": "application/json" }).end(JSON.stringify(body))
  })
  return listen(server, host, port)
}
