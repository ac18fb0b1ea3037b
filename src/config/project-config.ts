import * as z from "zod"
import { isRecord } from "../base/json.ts"
import { type Locate, subjectIn } from "../base/mistakes.ts"
import { judgeShape } from "../judge/judge-definition.ts"
import { PROJECT_NAME, PROJECT_NAME_RULE } from "../store/projects/project-name.ts"
import { configFile } from "./config-file.ts"
import { type MonitorDefinition, monitorShape } from "./monitor-definition.ts"
import { besideFile, readDocument } from "./read-document.ts"
import { checkPart, editorSchema, refuseSome } from "./shapes.ts"

const SECTIONS = ["judge", "monitor", "projects", "signals", "alerts", "goals"]

const configShape = z.strictObject({
  $schema: z.string().optional(),
  judge: judgeShape.optional(),
  monitor: monitorShape.optional(),
  projects: z
    .record(z.string().regex(PROJECT_NAME), monitorShape, `must have names of ${PROJECT_NAME_RULE}.`)
    .describe("For each project that is named, a section that takes the place of `monitor`.")
    .optional(),
})

export interface ProjectConfig extends z.infer<typeof configShape> {
  locate: Locate
}

/** Reads the named file, or else nofluke.yaml where the command runs. The paths in it come back ready to open. */
export async function loadConfig(named?: string): Promise<ProjectConfig> {
  const file = configFile(named)
  if (file === undefined) return { locate: () => "nofluke.yaml" }
  const { value: written, locate } = await readDocument(file)
  const value = withoutEmpty(written ?? {}, 4)
  refuseSome(checkPart(configShape, value, [], subjectIn(value, "the config")), locate)
  const { judge, monitor, projects = {} } = value as ProjectConfig
  const beside = (path?: string): string | undefined => path && besideFile(file, path)
  const placed = (own: MonitorDefinition) => ({ ...own, policy: beside(own.policy), prices: beside(own.prices) })
  return {
    judge,
    monitor: monitor && placed(monitor),
    projects: Object.fromEntries(Object.entries(projects).map(([name, own]) => [name, placed(own)])),
    locate,
  }
}

/** The config as one project sees it: its own section, if it has one, is its `monitor`. */
export function configOf(config: ProjectConfig, project = ""): ProjectConfig {
  if (!Object.hasOwn(config.projects ?? {}, project)) return config
  return {
    ...config,
    monitor: config.projects?.[project],
    locate: (path) => config.locate(path[0] === "monitor" ? ["projects", project, ...path.slice(1)] : path),
  }
}

/** A section whose entries were commented out is left with no value. */
function withoutEmpty(value: unknown, depth: number): unknown {
  if (depth === 0 || !isRecord(value)) return value
  const filled = Object.entries(value).filter(([key, inner]) => inner !== null || !SECTIONS.includes(key))
  return Object.fromEntries(filled.map(([key, inner]) => [key, withoutEmpty(inner, depth - 1)]))
}

export function configJsonSchema(): object {
  return editorSchema("nofluke config", configShape)
}
