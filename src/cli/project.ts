import type { Command } from "commander"
import { bilingual } from "../messages/language.ts"
import { createProject } from "../store/open-store.ts"
import { printNote } from "./messages.ts"
import { inStore } from "./options.ts"
import { type OutputOptions, print, printJson } from "./output.ts"
import { withStore } from "./store.ts"

const w = bilingual({
  created: [
    (name: string) =>
      `Created the project ${name}. \`nofluke token create --project ${name} --scope ingest\` lets an agent send to it.`,
    (name) =>
      `已创建项目 ${name}。用 \`nofluke token create --project ${name} --scope ingest\` 生成令牌后，智能体即可向它发送数据。`,
  ],
})

export function declare(command: Command): void {
  inStore(command.command("create").description("add a project").argument("<name>", "such as shop")).action(create)
  inStore(command.command("list").description("list the projects")).action(list)
}

async function create(name: string, { store, json }: OutputOptions): Promise<void> {
  await withStore({ store, create: true }, (home) => createProject(store, home, name))
  if (json) return printJson({ project: name })
  printNote(w.created(name))
}

async function list({ store, json }: OutputOptions): Promise<void> {
  const projects = await withStore({ store }, (home) => home.projects.list())
  await (json ? printJson({ projects }) : print(projects.map((name) => `${name}\n`)))
}
