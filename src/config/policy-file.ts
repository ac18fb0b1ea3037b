import { readFile, stat } from "node:fs/promises"
import { InputError } from "../base/errors.ts"
import { compilePolicy } from "../policy/compile-policy.ts"
import type { PolicyDefinition } from "../policy/definition.ts"
import type { Policy } from "../policy/policy.ts"
import { MAX_YAML } from "../transcript/limits.ts"
import { MODULE, readDocument } from "./read-document.ts"

/** Loads a policy from a YAML, JSON, TypeScript or JavaScript file, or from the same shape written inline. */
export async function loadPolicy(source: string | PolicyDefinition): Promise<Policy> {
  if (typeof source !== "string") return compilePolicy(source)
  const { value, locate } = await readDocument(source)
  if (value === null)
    throw new InputError(`${source}  is empty. A policy has \`rules\`, and may have \`tools\` and \`facts\`.`)
  return compilePolicy(value, locate)
}

export interface PolicySource {
  file?: string
  text?: string
  /** Why there is no text: there is no policy, it is code, or its file is gone. */
  lacking?: "none" | "module" | "missing"
  /** The text has a stand-in for each secret. */
  masked?: true
}

export async function policySource(file: string | undefined): Promise<PolicySource> {
  if (file === undefined) return { lacking: "none" }
  if (MODULE.test(file)) return { file, lacking: "module" }
  const found = await stat(file).catch(() => undefined)
  const text = found?.isFile() && found.size <= MAX_YAML && (await readFile(file).catch(() => undefined))
  return text ? { file, text: new TextDecoder().decode(text) } : { file, lacking: "missing" }
}
