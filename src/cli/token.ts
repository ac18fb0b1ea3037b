import { type Command, Option } from "commander"
import { InputError } from "../base/errors.ts"
import { bilingual } from "../messages/language.ts"
import { printable } from "../report/printable.ts"
import { DEFAULT_PROJECT, noSuchProject } from "../store/projects/project-name.ts"
import { idOfToken, type TokenScope } from "../store/projects/tokens.ts"
import { printNote } from "./messages.ts"
import { inStore, once, projectOption } from "./options.ts"
import { type OutputOptions, print, printAsItIs, printJson } from "./output.ts"
import { withStore } from "./store.ts"

const w = bilingual({
  longName: [
    (limit: number) => `--name is over the limit of ${limit} characters.`,
    (limit) => `--name 不能超过 ${limit} 个字符。`,
  ],
  shownOnce: [
    (scope: string, project: string, id: string) =>
      `This ${scope} token for the project ${project} has the id ${id}, and is not shown again.`,
    (scope, project, id) => `这是项目 ${project} 的 \`${scope}\` 令牌，ID 为 ${id}。令牌只显示这一次。`,
  ],
  first: [
    "From now on, the servers of this store ask every client for a token.",
    "从现在起，使用此存储的服务器会要求每个客户端提供令牌。",
  ],
  none: [
    "The store has no token. `nofluke token create` makes one.",
    "存储中还没有令牌。可用 `nofluke token create` 生成。",
  ],
  revokedOn: [(day: string) => `revoked ${day}`, (day) => `吊销于 ${day}`],
  createdOn: [(day: string) => `created ${day}`, (day) => `创建于 ${day}`],
  unknown: [
    "The store has no such token. `nofluke token list` gives their ids.",
    "存储中没有这个令牌。可用 `nofluke token list` 查看各令牌的 ID。",
  ],
  revoked: [
    (id: string) => `Revoked ${id}. Every server refuses it within 5 seconds.`,
    (id) => `已吊销 ${id}。所有服务器会在 5 秒内开始拒绝它。`,
  ],
})

const LONGEST_NAME = 200

export function declare(command: Command): void {
  inStore(
    command
      .command("create")
      .description("print a new token, this once")
      .addOption(
        new Option("--scope <scope>", "ingest sends telemetry and scores; read changes nothing; write does all")
          .choices(["ingest", "read", "write"])
          .makeOptionMandatory(),
      )
      .option("--name <text>", "who or what it is for", once)
      .addOption(projectOption()),
  ).action(create)
  inStore(command.command("list").description("list the tokens of all projects, without their secrets")).action(list)
  inStore(
    command.command("revoke").description("shut a token out").argument("<id>", "its id, or the token itself"),
  ).action(revoke)
}

async function create(options: OutputOptions & { scope: TokenScope; name?: string }): Promise<void> {
  const { project = DEFAULT_PROJECT, scope, name } = options
  if (name !== undefined && name.length > LONGEST_NAME) throw new InputError(w.longName(LONGEST_NAME))
  await withStore({ store: options.store, create: true }, async (home) => {
    const projects = await home.projects.list()
    if (!projects.includes(project)) throw noSuchProject(project, projects)
    const isFirst = (await home.tokens.list()).length === 0
    const { secret, ...token } = await home.tokens.create({ project, scope, name })
    await printAsItIs([`${options.json ? printable(JSON.stringify({ ...token, token: secret })) : secret}\n`])
    printNote(w.shownOnce(scope, project, token.id))
    if (isFirst) printNote(w.first)
  })
}

async function list({ store, json }: OutputOptions): Promise<void> {
  const tokens = (await withStore({ store }, (home) => home.tokens.list())).map(({ hash: _, ...token }) => token)
  if (json) return printJson({ tokens })
  if (tokens.length === 0) return printNote(w.none)
  const width = Math.max(...tokens.map(({ project }) => project.length))
  const lines = tokens.map(({ id, project, scope, createdAt, revokedAt, name = "" }) => {
    const state = revokedAt ? w.revokedOn(revokedAt.slice(0, 10)) : w.createdOn(createdAt.slice(0, 10))
    return [id, project.padEnd(width), scope.padEnd(6), state, printable(name).replace(/\s+/g, " ")].join("  ")
  })
  await print(lines.map((line) => `${line.trimEnd()}\n`))
}

async function revoke(given: string, { store, json }: OutputOptions): Promise<void> {
  const id = idOfToken(given)
  // What was given is not quoted, since it may be a secret.
  if (!(await withStore({ store }, (home) => home.tokens.revoke(id)))) throw new InputError(w.unknown)
  if (json) return printJson({ revoked: id })
  printNote(w.revoked(id))
}
