import { InputError } from "../../base/errors.ts"
import { bilingual } from "../../messages/language.ts"

const w = bilingual({
  noProject: [
    (name: string, projects: readonly string[]) =>
      `The store has no project "${name}". It has ${projects.join(", ")}; \`nofluke project create\` adds one.`,
    (name, projects) =>
      `存储中没有项目“${name}”。现有的项目：${projects.join("、")}。可用 \`nofluke project create\` 添加。`,
  ],
})

/** It always exists, and its tables also hold what all projects share. */
export const DEFAULT_PROJECT = "default"
/** A name becomes that of a folder and of a schema. */
export const PROJECT_NAME = /^[a-z][a-z0-9-]{0,39}$/
export const PROJECT_NAME_RULE = "up to 40 lower-case letters, digits and dashes, beginning with a letter"

export function noSuchProject(name: string, projects: readonly string[]): InputError {
  return new InputError(w.noProject(name, projects))
}
