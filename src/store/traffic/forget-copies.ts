import { setImmediate } from "node:timers/promises"
import { plural } from "../../base/plural.ts"
import type { Conclusion, Evaluation } from "../../grade/evaluation.ts"
import type { RunResult } from "../../grade/grade.ts"
import type { Run } from "../../run/run.ts"
import { ifIntact, parse, unpack } from "../codec.ts"
import type { Access, Queries } from "../database.ts"
import type { StoredConclusion } from "../evaluations.ts"
import { subjectOf } from "../judging/subject.ts"
import { PAGE_SIZE, resultPage } from "../read-runs.ts"
import { inSlices } from "../slices.ts"
import type { Owner } from "./traffic.ts"

/** The id of a copy holds that of its served run, also when it is the replay of a replay. */
const SERVED_ID = /[0-9a-f]{32}/g
const BODIES_AT_ONCE = 100

interface Copy {
  seq: number
  id: string
  prompt: string | null
  /** Absent when it is damaged. */
  run?: Run
}

/**
 * Deletes the copies of an owner's served runs from evaluations: replays, and exports that were graded. `served` are
 * the ids of those runs and their traces, by which the copies that name no owner are found.
 */
export async function forgetCopies({ read, write }: Access, owner: Owner, served: readonly string[]): Promise<void> {
  const ids = new Set(served)
  const isOwn = (run: Run | undefined): boolean => {
    if ("user" in owner) return run?.user === owner.user
    // A file of chats may use the same id for another conversation.
    return run?.conversationId === owner.conversation && (run.service ?? run.user) !== undefined
  }
  const evaluations = await read((queries) =>
    queries.selectFrom("evaluations").select(["seq", "heading"]).orderBy("seq").execute(),
  )
  for (const { seq, heading } of evaluations) {
    const { suite, regrades } = ifIntact(() => parse<Evaluation>(heading)) ?? {}
    // The trials of a suite are made from its own cases.
    if (suite !== undefined && regrades === undefined) continue
    const copies: Copy[] = []
    for (let after = 0; ; await setImmediate()) {
      const rows = await read((queries) => bodyPage(queries, seq, after))
      for (const { seq, id, prompt, encoding, body } of rows) {
        const run = encoding && body ? ifIntact(() => unpack<Run>({ encoding, body }), "id", "steps") : undefined
        const named = id.match(SERVED_ID) ?? []
        if (!isOwn(run) && !named.some((one) => ids.has(one))) continue
        copies.push({ seq, id: run?.id ?? id, prompt, run })
        if (named.at(-1) === id) ids.add(id)
      }
      if (rows.length < BODIES_AT_ONCE) break
      after = rows.at(-1)?.seq as number
    }
    if (copies.length > 0) await write((transaction) => deleteCopies(transaction, seq, copies))
  }
}

function bodyPage(queries: Queries, evaluation: number, after: number) {
  return queries
    .selectFrom("runs")
    .leftJoin("run_bodies", "run_bodies.run", "runs.seq")
    .select(["seq", "id", "prompt", "encoding", "body"])
    .where("evaluation", "=", evaluation)
    .where("seq", ">", after)
    .orderBy("seq")
    .limit(BODIES_AT_ONCE)
    .execute()
}

async function deleteCopies(transaction: Queries, evaluation: number, copies: readonly Copy[]): Promise<void> {
  const hashes = [...new Set(copies.flatMap(({ prompt }) => prompt ?? []))]
  const prompts = await inSlices(hashes, (slice) =>
    transaction.selectFrom("prompts").selectAll().where("hash", "in", slice),
  )
  const systems = new Map(prompts.map((row) => [row.hash, ifIntact(() => unpack<string>(row))]))
  const subjects = copies.flatMap(({ run, prompt }) =>
    run ? subjectOf({ ...run, system: systems.get(prompt ?? "") }) : [],
  )
  for (const table of ["labels", "judgements"] as const)
    await inSlices(subjects, (slice) => transaction.deleteFrom(table).where("subject", "in", slice))
  const seqs = copies.map(({ seq }) => seq)
  await inSlices(seqs, (slice) => transaction.deleteFrom("runs").where("seq", "in", slice))
  await inSlices(hashes, (slice) => {
    const used = transaction.selectFrom("run_bodies").select("prompt").where("prompt", "in", slice)
    return transaction.deleteFrom("prompts").where("hash", "in", slice).where("hash", "not in", used)
  })

  const row = await transaction.selectFrom("evaluations").selectAll().where("seq", "=", evaluation).executeTakeFirst()
  if (!row) return
  const conclusion = ifIntact(() => parse<StoredConclusion>(row.conclusion ?? "null"), "summary", "problems")
  // A judge's cached answers quote their runs, and only their time tells which evaluation asked for them.
  if (!conclusion || conclusion.summary.judge)
    await transaction
      .deleteFrom("judge_memory")
      .where("key", "like", "answer:%")
      .where("kept_at", ">=", row.created_at)
      .where("kept_at", "<=", conclusion?.concludedAt ?? Number.MAX_SAFE_INTEGER)
      .execute()
  if (!conclusion) return
  const { runs, goals } = await remaining(transaction, evaluation)
  const left = without(conclusion, new Set(copies.map(({ id }) => id)), goals, conclusion.summary.runs - runs)
  if (runs === 0) await transaction.deleteFrom("evaluations").where("seq", "=", evaluation).execute()
  else
    await transaction
      .updateTable("evaluations")
      .set({ conclusion: JSON.stringify(left) })
      .where("seq", "=", evaluation)
      .execute()
}

async function remaining(queries: Queries, evaluation: number): Promise<{ runs: number; goals: Set<string> }> {
  const goals = new Set<string>()
  for (let [runs, after] = [0, 0]; ; ) {
    const rows = await resultPage(queries, evaluation, {}, after).execute()
    for (const { seq, result } of rows) {
      for (const { id } of ifIntact(() => parse<RunResult>(result), "outcome")?.outcome.goals ?? []) goals.add(id)
      after = seq
    }
    runs += rows.length
    if (rows.length < PAGE_SIZE) return { runs, goals }
  }
}

/** The figures stay as they were concluded. Any text that may quote a deleted run goes. */
function without(conclusion: Conclusion, gone: Set<string>, goals: Set<string>, deleted: number): Conclusion {
  const { summary, comparison, problems } = conclusion
  const isKept = ({ run = "" }: { run?: string }): boolean => !gone.has(run)
  return {
    ...conclusion,
    summary: {
      ...summary,
      goals: summary.goals?.filter(({ id }) => goals.has(id)),
      fragile: summary.fragile?.filter(isKept),
    },
    comparison: comparison && { ...comparison, changes: comparison.changes.filter(isKept) },
    problems: { ...problems, listed: [] },
    warnings: [
      `Deleting a user or a conversation removed ${plural(deleted, "run")} of this evaluation, and its warnings, which could quote them. The figures still count every run.`,
    ],
  }
}
