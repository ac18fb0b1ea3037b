import { projectKey } from "../store/store-key.ts"
import type { MonitorSettings } from "./monitor.ts"

/** Plain data, as each thread is given a copy. */
export interface ProjectSettings {
  /** For a project that has no section of its own in the config. */
  usual: MonitorSettings
  own: Map<string, MonitorSettings>
}

export function settingsOf({ usual, own }: ProjectSettings, project: string): MonitorSettings {
  const settings = own.get(project) ?? usual
  return {
    ...settings,
    project,
    redaction: { ...settings.redaction, key: projectKey(settings.redaction.key, project) },
  }
}

export function isAnyJudged({ usual, own }: ProjectSettings): boolean {
  return [usual, ...own.values()].some(({ judging }) => judging)
}
