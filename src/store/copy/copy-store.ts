import { existsSync, readdirSync, readFileSync, renameSync, rmdirSync, statSync, writeFileSync } from "node:fs"
import { resolve } from "node:path"
import { InputError } from "../../base/errors.ts"
import { bilingual } from "../../messages/language.ts"
import { accessTo } from "../access.ts"
import { isPostgres, openDatabase } from "../location.ts"
import { DEFAULT_PROJECT } from "../projects/project-name.ts"
import { selectProjects } from "../projects/projects.ts"
import { putSetting, selectSetting } from "../settings.ts"
import { folderKey, keyCheck, keyFile } from "../store-key.ts"
import { sqlMembers } from "../workers/members.ts"
import { COPIED, type CopyEnd, type Counts, copyProject, empty, NOT_BEGUN, untyped } from "./copy-project.ts"

const w = bilingual({
  unfinished: [
    (name: string) => `${name} is itself a copy that has not finished.`,
    (name) => `${name} 本身是一份尚未完成的副本。`,
  ],
  again: [
    "The store has changed since that copy began, so it begins again.",
    "上次复制开始后存储有了变化，因此从头再复制。",
  ],
  setKey: [
    (file?: string) => `To serve it, set NOFLUKE_KEY to ${file ? `the text of ${file}` : "the key of the original"}.`,
    (file) => `要用它启动服务器，请把 NOFLUKE_KEY 设为${file ? ` ${file} 的内容` : "原存储的密钥"}。`,
  ],
  notAFolder: [
    "A backup goes to a folder. `nofluke copy` fills a database.",
    "备份只能写入文件夹。要写入数据库，请用 `nofluke copy`。",
  ],
  exists: [
    (folder: string) => `${folder} already exists, and was left as it is. Name a new folder for each backup.`,
    (folder) => `${folder} 已存在，未作改动。每次备份请指定一个新文件夹。`,
  ],
  inUse: [
    (name: string, role: string, user: string) => `${name} is in use by the ${role} ${user}. Stop it before you copy.`,
    (name, role, user) =>
      `${name} 正被${role === "worker" ? "工作进程" : role === "server" ? "服务器" : "进程"} ${user} 使用。请先停止它再复制。`,
  ],
  goingOn: ["Going on with an unfinished copy.", "继续上次未完成的复制。"],
  notEmpty: [
    (name: string) => `${name} already holds data, and was left as it is. Copy to an empty database.`,
    (name) => `${name} 已有数据，未作改动。请复制到空的数据库。`,
  ],
})

export interface CopyListener {
  progress(rows: number): void
  note(message: string): void
}

export interface Copy {
  /** Without credentials. */
  to: string
  projects: { name: string; rows: Counts }[]
  /** Where the copy needs a key that it does not hold. */
  keyAdvice?: string
}

/** Copies every project into an empty store, which refuses to open until all is there. */
export function copyStore(from: string, to: string, listener: CopyListener): Promise<Copy> {
  return using(from, DEFAULT_PROJECT, false, (source) =>
    using(to, DEFAULT_PROJECT, true, async (target) => {
      if ((await source.access.read((queries) => selectSetting(queries, "copy"))) !== undefined)
        throw new InputError(w.unfinished(source.database.name))
      await reserve(target, listener)
      let total = 0
      const copied = (rows: number): void => {
        total += rows
        listener.progress(total)
      }
      const others = async (): Promise<string[]> => (await target.access.read(selectProjects)).slice(1)
      const outdated = async (): Promise<void> => {
        listener.note(w.again)
        for (const name of await others()) await using(to, name, true, empty)
        await empty(target)
      }
      const projects = [{ name: DEFAULT_PROJECT, rows: await copyProject(source, target, { copied, outdated }) }]
      for (const name of await others()) {
        const rows = await using(from, name, false, (one) =>
          using(to, name, true, (other) => copyProject(one, other, { copied, outdated: () => empty(other) })),
        )
        projects.push({ name, rows })
      }
      const key = isPostgres(from) ? undefined : folderKey(from)
      const check = key ? keyCheck(key) : await source.access.read((queries) => selectSetting(queries, "key"))
      await target.access.write(async (transaction) => {
        await putSetting(transaction, "key", check)
        await putSetting(transaction, "copy", undefined)
      })
      return { to: target.database.name, projects, keyAdvice: check && w.setKey(key ? keyFile(from) : undefined) }
    }),
  )
}

/** Writes a store in a folder, which gets its name only once it is whole. */
export async function backUp(from: string, folder: string, listener: CopyListener): Promise<Copy> {
  if (isPostgres(folder)) throw new InputError(w.notAFolder)
  const [whole, partial] = [resolve(folder), `${resolve(folder)}.partial`]
  if (existsSync(whole) && (!statSync(whole).isDirectory() || readdirSync(whole).length > 0))
    throw new InputError(w.exists(folder))
  const copy = await copyStore(from, partial, listener)
  const hasKey = !isPostgres(from) && existsSync(keyFile(from))
  if (hasKey) writeFileSync(keyFile(partial), readFileSync(keyFile(from)), { mode: 0o600 })
  if (existsSync(whole)) rmdirSync(whole)
  renameSync(partial, whole)
  return { ...copy, to: folder, keyAdvice: hasKey ? undefined : copy.keyAdvice }
}

async function reserve({ database: { name }, access }: CopyEnd, { note }: CopyListener): Promise<void> {
  const [user] = await sqlMembers(access).present()
  if (user) throw new InputError(w.inUse(name, user.role, user.name))
  await access.write(async (transaction) => {
    if ((await selectSetting(transaction, "copy")) !== undefined) return note(w.goingOn)
    for (const table of COPIED)
      if (await untyped(transaction).selectFrom(table).selectAll().limit(1).executeTakeFirst())
        throw new InputError(w.notEmpty(name))
    await putSetting(transaction, "copy", NOT_BEGUN)
  }, "alone")
}

async function using<Result>(
  location: string,
  project: string,
  create: boolean,
  use: (end: CopyEnd) => Promise<Result>,
): Promise<Result> {
  const database = await openDatabase(location, project, create)
  const access = await accessTo(database)
  return use({ database, access }).finally(access.close)
}
