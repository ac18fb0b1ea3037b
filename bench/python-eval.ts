import { spawnSync } from "node:child_process"
import { rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { writeSuite } from "./eval.ts"
import { CLI, median, ROOT, report } from "./measure.ts"

const CASES = 2000
const ROUNDS = 5
const PYTHON = join(ROOT, ".venv/bin/python")

const INSTANT = `import nofluke

suite = nofluke.Suite("instant", cases="cases.jsonl", goals=[
    {"id": "contains", "check": {"reply": {"contains": "{{ vars.topic }}"}}},
    {"id": "matches", "check": {"reply": {"matches": "is ready\\\\.$"}}},
])

@suite.agent
def instant(turn):
    return f'The answer to "{turn.input}" is ready.'

@suite.goal
def function(output):
    return len(output) < 200
`

const TOOLS = {
  "tools.eval.mjs": `export default {
  world: { notes: [] },
  tools: {
    look_up: ({ topic }) => ({ topic, known: true }),
    note: ({ topic }, world) => world.notes.push(topic),
  },
  agents: {
    async instant({ tools, vars }) {
      await tools.note({ topic: (await tools.look_up({ topic: vars.topic })).topic })
      return "Noted."
    },
  },
  cases: "cases.jsonl",
  goals: [{ id: "noted", check: ({ world, vars }) => world.notes.join() === vars.topic }],
}`,
  "tools.eval.py": `import nofluke

suite = nofluke.Suite("tools", world={"notes": []}, cases="cases.jsonl")

@suite.tool
def look_up(topic: str):
    return {"topic": topic, "known": True}

@suite.tool
def note(topic: str, world):
    world["notes"].append(topic)
    return 1

@suite.agent
def instant(turn):
    turn.tools.note(topic=turn.tools.look_up(topic=turn.vars["topic"])["topic"])
    return "Noted."

@suite.goal
def noted(world, vars):
    return world["notes"] == [vars["topic"]]
`,
}

/** Adopts the processes that outlive their parent, so that the interpreter's time counts however it ends. */
const TIMER = `import ctypes, os, subprocess, sys
ctypes.CDLL(None).prctl(36, 1)
code = subprocess.call(sys.argv[1:])
try:
    while True: os.wait()
except ChildProcessError:
    print(sum(os.times()[2:4]))
sys.exit(code)`

/** The same suites in both languages, in turns. CPU is that of the engine and the interpreter together. Linux only. */
export default function pythonEval(folder: string): void {
  writeSuite(folder, CASES)
  for (const [name, text] of Object.entries({ "instant.eval.py": INSTANT, ...TOOLS }))
    writeFileSync(join(folder, name), text)
  for (const [name, what] of [
    ["instant", "three checks"],
    ["tools", "a world and two calls"],
  ]) {
    const rounds = Array.from({ length: ROUNDS }, () =>
      ["mjs", "py"].map((end) => cpuOf(`${name}.eval.${end}`, folder)),
    )
    const [ours = 0, theirs = 0] = [0, 1].map((side) => median(rounds.map((round) => round[side] ?? Number.NaN)))
    report(`${what}: TypeScript, Python`, `${ours.toFixed(2)} s, ${theirs.toFixed(2)} s`)
    report("ratio", `${(theirs / ours).toFixed(2)}×`, { text: "at most 2×", met: theirs <= 2 * ours })
  }
}

function cpuOf(suite: string, folder: string): number {
  rmSync(join(folder, ".nofluke"), { recursive: true, force: true })
  const { status, stdout, stderr } = spawnSync(PYTHON, ["-c", TIMER, process.execPath, CLI, "eval", suite], {
    cwd: folder,
    env: { ...process.env, NOFLUKE_PYTHON: PYTHON, PYTHONPATH: join(ROOT, "python/src") },
    encoding: "utf8",
  })
  if (status !== 0 || !stdout.includes(`${CASES.toLocaleString("en-US")} runs`))
    throw new Error(`Not every case of ${suite} passed:\n${stdout}${stderr}`)
  return Number(stdout.trim().split("\n").at(-1))
}
