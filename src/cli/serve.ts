import { existsSync } from "node:fs"
import type { Command } from "commander"
import { parseDuration } from "../base/duration.ts"
import { InputError } from "../base/errors.ts"
import { bilingual } from "../messages/language.ts"
import { CaseBook } from "../regressions/promote/case-book.ts"
import { checkAccess } from "../server/access.ts"
import { OTLP_PORTS } from "../server/listen.ts"
import { startServer } from "../server/serve.ts"
import { isPostgres } from "../store/location.ts"
import { storeKey } from "../store/store-key.ts"
import { signalled } from "./exit.ts"
import { printNote, printWarning, seldom } from "./messages.ts"
import { loadMonitoring, type MonitorOptions } from "./monitor-settings.ts"
import {
  CONFIG,
  collect,
  IDLE,
  KEEPS_TRAFFIC,
  once,
  POLICY,
  PRICES,
  queueOption,
  REDACT,
  storeOption,
  time,
  wholeNumber,
} from "./options.ts"
import { withStore } from "./store.ts"

const w = bilingual({
  needsPostgres: [
    (flag: string) => `${flag} is for workers, which need a postgres:// store.`,
    (flag) => `${flag} 用于工作进程，而工作进程需要 PostgreSQL 存储（\`postgres://\`）。`,
  ],
  noProject: [
    (project: string) =>
      `The config names the project "${project}", which the store lacks. \`nofluke project create\` adds it.`,
    (project) => `配置中有项目“${project}”，但存储中没有。可用 \`nofluke project create\` 添加。`,
  ],
  howToUse: [
    (url: string, hasGrpcPort: boolean) =>
      [
        `  Send telemetry: OTEL_EXPORTER_OTLP_ENDPOINT=${url}`,
        hasGrpcPort
          ? `  gRPC is taken at that address too, and on port ${OTLP_PORTS.grpc}.`
          : `  gRPC is taken at that address too, but not on port ${OTLP_PORTS.grpc}. An exporter with no address sends there, so set that variable.`,
        `  Open the app: ${url}/`,
      ].join("\n"),
    (url, hasGrpcPort) =>
      [
        `  发送遥测数据：OTEL_EXPORTER_OTLP_ENDPOINT=${url}`,
        hasGrpcPort
          ? `  该地址和 ${OTLP_PORTS.grpc} 端口也都接收 gRPC。`
          : `  该地址也接收 gRPC，但 ${OTLP_PORTS.grpc} 端口不接收。未配置地址的导出器会发往该端口，因此请设置上面的变量。`,
        `  打开网页：${url}/`,
      ].join("\n"),
  ],
})

interface Options extends MonitorOptions {
  port?: number
  host?: string
  allowHost?: string[]
  retention?: string
  reread?: boolean
  queue?: string
  grading: boolean
}

export function declare(command: Command): void {
  command
    .option(...POLICY)
    .option(...PRICES)
    .option(...CONFIG)
    .option("--port <n>", "for HTTP and gRPC; 0 picks a port (default: 4318, and 4317 too)", wholeNumber(0, 65_535))
    .option("--host <address>", "where to listen; beyond loopback, set NOFLUKE_TOKEN (default: 127.0.0.1)", once)
    .option("--allow-host <name>", "a host name that clients may use; may be repeated", collect)
    .option("--settle <time>", "how long a trace must be quiet before it is graded (default: 5s)", time)
    .option(...IDLE)
    .option(...REDACT)
    .option("--retention <time>", "delete what is older, such as 30d (default: keep everything)", time)
    .option(
      "--cases <file>",
      "where the app adds promoted cases (default: regressions.yaml, in evals/ if there is one)",
      once,
    )
    .option("--reread", "read and grade all stored telemetry again, as after a change of policy")
    .option("--no-grading", "leave grading and judging to `nofluke worker` processes")
    .addOption(storeOption(KEEPS_TRAFFIC))
    .addOption(queueOption())
    .action(serve)
}

async function serve(options: Options): Promise<void> {
  const { port = OTLP_PORTS.http, host = "127.0.0.1", retention, store, queue, grading } = options
  const token = process.env.NOFLUKE_TOKEN || undefined
  const ingestToken = process.env.NOFLUKE_INGEST_TOKEN || undefined
  const access = { host, names: options.allowHost ?? [], token, ingestToken }
  // A refusal leaves no new store behind.
  if (!isPostgres(store) && !existsSync(store)) checkAccess(access, false)
  if (!isPostgres(store) && (queue !== undefined || !grading))
    throw new InputError(w.needsPostgres(grading ? "--queue" : "--no-grading"))
  const { named, offer, settings } = await loadMonitoring(options)
  if (options.cases !== undefined) await CaseBook.open(options.cases)

  const key = await withStore({ store, create: true }, async (home) => {
    checkAccess(access, (await home.tokens.list()).length > 0)
    const key = await storeKey(store, home)
    const projects = await home.projects.list()
    for (const project of named.filter((one) => !projects.includes(one))) printWarning(w.noProject(project))
    return key
  })

  const warn = seldom(printWarning)
  const team = isPostgres(store)
    ? await (await import("../queue/team.ts")).Team.join({ store, queue, role: "server", warn })
    : undefined
  try {
    const server = await startServer({
      ...access,
      port,
      projects: settings({ key, values: [token, ingestToken].filter((value) => value !== undefined) }),
      team: team && { team, offer, takesJobs: grading },
      retentionMs: retention === undefined ? undefined : parseDuration(retention),
      reread: options.reread ?? false,
      warn,
      note: printNote,
    })
    const stopped = signalled()
    // Scripts wait for the first line, and read the address in it.
    printNote(`nofluke is listening on ${server.url}\n${w.howToUse(server.url, server.hasGrpcPort)}`)
    await stopped
    await server.stop()
  } finally {
    await team?.leave()
  }
}
