import { statSync } from "node:fs"
import { resolve } from "node:path"
import { PYTHON, readDocument, type UserDocument } from "../../config/read-document.ts"
import type { HostedSuite } from "./host.ts"

const hosted = new Map<string, { changedAt: number; loading: Promise<HostedSuite>; suite?: HostedSuite }>()

/** Reads a file that may be a suite, in any language. A Python file that is read twice has one interpreter. */
export async function readSuiteDocument(file: string): Promise<UserDocument> {
  const stats = PYTHON.test(file) ? statSync(file, { throwIfNoEntry: false }) : undefined
  if (!stats?.isFile()) return readDocument(file)
  const { hostSuite } = await import("./host.ts")
  const path = resolve(file)
  let host = hosted.get(path)
  if (host?.changedAt !== stats.mtimeMs) {
    const forget = (): boolean => hosted.get(path) === host && hosted.delete(path)
    host = { changedAt: stats.mtimeMs, loading: hostSuite(file, forget) }
    hosted.set(path, host)
    host.loading.catch(forget)
  }
  host.suite = await host.loading
  return { value: host.suite.definition, locate: () => file }
}

/** Nothing for a suite that pytest sent, or that is not in Python. */
export function hostedSuite(file: string): HostedSuite | undefined {
  return hosted.get(resolve(file))?.suite
}
