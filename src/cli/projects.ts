import { createProject, openStore } from "../store/open-store.ts"
import { printNote } from "./messages.ts"
import { type OutputOptions, print, printJson } from "./output.ts"

export async function createProjectCommand(name: string, { store, json }: OutputOptions): Promise<void> {
  const home = await openStore(store)
  await createProject(store, home, name).finally(() => home.close())
  if (json) return printJson({ project: name })
  printNote(
    `Created the project ${name}. \`nofluke token create --project ${name} --scope ingest\` lets an agent send to it.`,
  )
}

export async function listProjects({ store, json }: OutputOptions): Promise<void> {
  const home = await openStore(store, { create: false })
  const projects = await home.projects.list().finally(() => home.close())
  await (json ? printJson({ projects }) : print(projects.map((name) => `${name}\n`)))
}
