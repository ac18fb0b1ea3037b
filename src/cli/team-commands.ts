import { type Command, Option } from "commander"
import { JSON_FLAG, projectOption, storeOption } from "./common-options.ts"
import { once } from "./option-values.ts"

/** Declares `project`, `token`, `copy` and `backup`. */
export function addTeamCommands(program: Command): void {
  const inStore = (command: Command): Command => command.option(...JSON_FLAG).addOption(storeOption())

  const project = program.command("project").description("keep teams' runs apart in one store")
  inStore(project.command("create").description("add a project").argument("<name>", "such as shop")).action(
    async (name, options) => (await import("./projects.ts")).createProjectCommand(name, options),
  )
  inStore(project.command("list").description("list the projects")).action(async (options) =>
    (await import("./projects.ts")).listProjects(options),
  )

  const token = program.command("token").description("let clients of the server into one project")
  inStore(
    token
      .command("create")
      .description("print a new token, this once")
      .addOption(
        new Option("--scope <scope>", "ingest sends telemetry and scores; read changes nothing; write does all")
          .choices(["ingest", "read", "write"])
          .makeOptionMandatory(),
      )
      .option("--name <text>", "who or what it is for", once)
      .addOption(projectOption()),
  ).action(async (options) => (await import("./tokens.ts")).createToken(options))
  inStore(token.command("list").description("list the tokens of all projects, without their secrets")).action(
    async (options) => (await import("./tokens.ts")).listTokens(options),
  )
  inStore(
    token.command("revoke").description("shut a token out").argument("<id>", "its id, or the token itself"),
  ).action(async (id, options) => (await import("./tokens.ts")).revokeToken(id, options))

  inStore(
    program
      .command("copy")
      .description("copy a whole store into an empty one; run it again to go on after an interruption")
      .requiredOption("--to <place>", "a postgres:// URL, or a folder", once),
  ).action(async (options) => (await import("./copy.ts")).copy(options))

  inStore(
    program
      .command("backup")
      .description("write a consistent backup, while the store is in use; `copy` restores it")
      .argument("<folder>", "a new folder"),
  ).action(async (folder, options) => (await import("./copy.ts")).backup(folder, options))
}
