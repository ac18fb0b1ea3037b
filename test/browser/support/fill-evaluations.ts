import { execFile } from "node:child_process"
import { symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { promisify } from "node:util"
import { corpus } from "../../corpus/data.ts"
import { chineseChats, markupChats } from "./contents/chats.ts"
import { CLI } from "./start-server.ts"

const tau = (file, policy) => ["grade", `tau/${file}`, ...(policy ? ["--policy", `tau/${policy}`] : [])]
const RETAIL = "retail.policy.yaml"
const SHOP = ["--policy", "shop.policy.yaml"]
const JUDGED = ["--goals", "chats.goals.yaml", "--judge-when", "always", "--prices", "prices.yaml"]

/** Oldest first. */
const GRADED = {
  markup: ["grade", "markup.jsonl", ...SHOP],
  "no-policy": tau("tau2-gpt-4.1-retail.json"),
  judged: ["grade", "客服对话.jsonl", ...SHOP, ...JUDGED],
  airline: tau("gpt-4o-airline.json", "airline.policy.yaml"),
  "retail-503": [...tau("grok-3-retail-503.json", RETAIL), "--pass-at", "0.01"],
  "retail-tau2": tau("tau2-toolorchestra-retail.json", RETAIL),
  "retail-4o": tau("gpt-4o-retail.json", RETAIL),
  "retail-4o-mini": tau("gpt-4o-mini-retail.json", RETAIL),
}

/** Gives the id of each evaluation by name. Those of the refund suite are named for their agents. */
export async function fillEvaluations(folder) {
  // An evaluation is named for the path that it was given, which this keeps the same on every machine.
  symlinkSync(corpus("tau"), join(folder, "tau"))
  writeFileSync(join(folder, "客服对话.jsonl"), chineseChats())
  writeFileSync(join(folder, "markup.jsonl"), markupChats())
  const reportsOf = async (args) => {
    const options = { cwd: folder, maxBuffer: 2 ** 28 }
    const { stdout } = await promisify(execFile)(process.execPath, [CLI, ...args, "--json", "--no-gate"], options)
    return stdout.trim().split("\n").map(JSON.parse)
  }
  const ids = {}
  for (const [name, args] of Object.entries(GRADED)) ids[name] = (await reportsOf(args))[0].evaluation
  for (const { evaluation, agent } of await reportsOf(["eval", "refund", "flaky.eval.ts", "--trials", "4"]))
    ids[agent] = evaluation
  return ids
}
