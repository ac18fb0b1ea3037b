import { type Access, DEFAULT_PROJECT } from "./access.ts"

/** The commands that read or write one project of the store. */
const IN_A_PROJECT =
  /^nofluke (?:grade|eval|show|compare|label|calibrate|promote|replay|suggest|estimate|signals|ab|token create)(?= |$)/
const SETS_EXPORTER = /^export OTEL_EXPORTER_OTLP_ENDPOINT=/
const CALLS_API = /^curl /

export interface Advice {
  commands: string[]
  /** The first command prints a token, which a later one needs in the place of TOKEN. */
  makesToken: boolean
}

/** Pages write their commands for an open server with one project. This fits them to the server and the project in use. */
export function adviceFor(written: readonly string[], { project, hasToken }: Omit<Access, "scope">): Advice {
  const makesToken = hasToken && written.some((one) => SETS_EXPORTER.test(one) || CALLS_API.test(one))
  const withHeader = (command: string): string[] =>
    SETS_EXPORTER.test(command)
      ? [command, "export OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20TOKEN"]
      : [command.replace(CALLS_API, "curl -H 'Authorization: Bearer TOKEN' ")]
  const commands = makesToken ? ["nofluke token create --scope ingest", ...written.flatMap(withHeader)] : written
  const inProject = (command: string): string =>
    project !== DEFAULT_PROJECT && IN_A_PROJECT.test(command) ? `${command} --project ${project}` : command
  return { commands: commands.map(inProject), makesToken }
}
