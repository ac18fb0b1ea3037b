import { execFile } from "node:child_process"
import { join } from "node:path"
import { promisify } from "node:util"
import { expect, test } from "vitest"
import { ROOT } from "../support/cli.ts"
import { CONVERSATIONS, expectRuns, SETUPS, serveShop } from "../support/python-agents.ts"
import { scriptedModel } from "../support/scripted-model.ts"
import { recorder } from "./recorder.ts"
import { scriptedResponses } from "./scripted-responses.ts"

const ANSWERS = CONVERSATIONS.flatMap(({ turns }) => turns.flatMap(({ answers }) => answers))

test.each(Object.keys(SETUPS))("a live agent's conversations become the right runs: %s", async (name) => {
  const { script, api, options, env, hiddenBy, lacks } = SETUPS[name]
  const model = await (api === "responses" ? scriptedResponses : scriptedModel)(ANSWERS)
  const server = await serveShop()
  const relay = process.env.RECORD ? await recorder(server) : undefined
  const conversations = CONVERSATIONS.map(({ id, user, turns }) => ({ id, user, turns: turns.map(({ user }) => user) }))
  const { stdout } = await promisify(execFile)(
    join(ROOT, ".venv/bin/python"),
    ["-B", join(import.meta.dirname, "agents", script), JSON.stringify({ api, ...options, conversations })],
    {
      // Nothing is inherited, so no real key or collector can be reached.
      env: {
        OTEL_EXPORTER_OTLP_ENDPOINT: (relay ?? server).url,
        OPENAI_BASE_URL: model.baseUrl,
        OPENAI_API_KEY: "scripted",
        PYTHONUTF8: "1",
        ...env,
      },
    },
  )
  expect(stdout.trim().split("\n")).toEqual(ANSWERS.flatMap(({ text }) => text ?? []))
  expect(model.requests).toHaveLength(ANSWERS.length)
  const truth = { hiddenBy, lacks, conversations: CONVERSATIONS }
  relay?.save(name, truth)
  await expectRuns(server, truth)
})
