import { parseDuration } from "../base/duration.ts"
import { compareGroups } from "../monitor/measures/compare-groups.ts"
import { overviewOf } from "../monitor/overview.ts"
import { groupsText } from "../report/groups.ts"
import { overviewText } from "../report/incidents.ts"
import type { TerminalOptions } from "../report/report.ts"
import { openStore } from "../store/open-store.ts"
import type { Store } from "../store/store.ts"
import { type OutputOptions, print, printJson, terminalOptions } from "./output.ts"

export function signals(options: OutputOptions): Promise<void> {
  return printFromStore(options, (store) => overviewOf(store, Date.now()), overviewText)
}

export function ab(
  options: OutputOptions & { by?: string; baseline?: string; service?: string; since?: string },
): Promise<void> {
  const { by = "version", baseline, service, since = "7d" } = options
  const to = Date.now()
  const from = Math.max(0, Math.floor(to - parseDuration(since)))
  return printFromStore(
    options,
    ({ measures }) => compareGroups(measures, { by, baseline, service, from, to }),
    groupsText,
  )
}

async function printFromStore<Found>(
  options: OutputOptions,
  find: (store: Store) => Promise<Found>,
  describe: (found: Found, options: TerminalOptions) => string,
): Promise<void> {
  const store = await openStore(options.store, { project: options.project, create: false })
  const found = await find(store).finally(() => store.close())
  await (options.json ? printJson(found) : print([describe(found, terminalOptions(options))]))
}
