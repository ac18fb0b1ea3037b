import type { Generated } from "kysely"

interface ColumnValues {
  /** A primary key whose numbers only rise. */
  serial: Generated<number>
  /** Holds a `serial`. As a primary key it is SQLite's row id, which needs no index beside it. */
  rowid: number
  integer: number
  bigint: number
  real: number
  text: string
  bytes: Uint8Array
}

export type ColumnType = keyof ColumnValues

export interface TableDefinition {
  /** A type with `?` may be null. */
  columns: Record<string, ColumnType | `${ColumnType}?`>
  /** The columns that tell its rows apart. A single one is the primary key. */
  key: readonly string[]
  references?: Record<string, string>
  /** Its rows are deleted with the row of this table that their first column names. */
  owner?: "traces" | "runs" | "guard_sessions"
  /** It is one of the tables that hold nearly all of the bytes, which PostgreSQL keeps a day to a partition. */
  bulky?: true
  /** Named indexes, which a migration can replace without copying the table. */
  indexes?: Record<string, IndexDefinition>
}

export interface IndexDefinition {
  on: readonly string[]
  unique?: true
  where?: string
}

const served = (...on: string[]): IndexDefinition => ({ on, where: "evaluation is null" })
const failed = (...on: string[]): IndexDefinition => ({ on, where: "evaluation is null and mode is not null" })
/** The evaluation comes first, so that adding to one does not rewrite index pages all over a large store. */
const evaluated = (...on: string[]): IndexDefinition => ({ on: ["evaluation", ...on], where: "evaluation is not null" })

/**
 * The tables of the current version. One that is referred to comes first. Times are milliseconds since 1970. Users'
 * text reaches a column only through `codec.ts`, since neither database keeps every JavaScript string.
 */
export const TABLES = {
  /** All but the default one. Every project has this table and the next four, and only the default one's are used. */
  projects: { columns: { name: "text", created_at: "bigint" }, key: ["name"] },
  /** `hash` is SHA-256: a token is random, so a slow hash would add nothing. `record` is JSON. */
  tokens: {
    columns: { id: "text", hash: "text", record: "text", created_at: "bigint", revoked_at: "bigint?" },
    key: ["id"],
  },
  settings: { columns: { name: "text", value: "text" }, key: ["name"] },
  /** The processes that use the queue. */
  members: { columns: { id: "text", record: "text", expires_at: "bigint" }, key: ["id"] },
  /** Trials that are with workers. The member `owner` waits for one, and the member `holder` may finish it. */
  trials: {
    columns: {
      id: "text",
      owner: "text",
      given: "text",
      holder: "text?",
      starts: "integer",
      encoding: "text?",
      body: "bytes?",
    },
    key: ["id"],
    indexes: { owner: { on: ["owner", "encoding"] } },
  },

  /** `heading` is the evaluation without its `conclusion`. Both are JSON, as is `policy_text`. */
  evaluations: {
    columns: {
      seq: "serial",
      id: "text",
      created_at: "bigint",
      heading: "text",
      conclusion: "text?",
      policy_text: "text?",
    },
    key: ["seq"],
    indexes: { id: { on: ["id"], unique: true }, time: { on: ["created_at", "seq"] } },
  },
  /** A narrow row for every graded run. A served run is replaced whole when it changes, and so gets a new `seq`. */
  runs: {
    columns: {
      seq: "serial",
      id: "text",
      /** Names the conversation of a served run. */
      key: "text?",
      service: "text?",
      agent: "text?",
      version: "text?",
      person: "text?",
      conversation: "text?",
      verdict: "text",
      process: "text",
      started_at: "bigint",
      received_at: "bigint",
      /** These two are 0 and empty for the run of an evaluation. */
      revision: "integer",
      digest: "text",
      /** JSON, read in place of the body: the RunSummary of a served run, the RunResult of an evaluation's. */
      summary: "text",
      /** Null for a served run. */
      evaluation: "bigint?",
      /** For an unperturbed run of an evaluation that names its case. */
      case_id: "text?",
      /** 1 for a retest, which no list of its evaluation's runs holds. */
      retest: "integer?",
      /** The id of its failure mode. */
      mode: "text?",
    },
    key: ["seq"],
    references: { evaluation: "evaluations.seq" },
    // Each kind pays only for its own indexes. An evaluation is written in bulk and is small enough to filter by reading.
    indexes: {
      evaluation: evaluated("seq"),
      evaluation_id: { ...evaluated("id"), unique: true },
      evaluation_verdict: evaluated("verdict", "seq"),
      id: { ...served("id"), unique: true },
      key: { ...served("key"), unique: true },
      time: served("started_at", "id"),
      arrival: served("received_at"),
      mode: failed("mode", "started_at", "id"),
      // Without `evaluation` these do not cover a count, and SQLite then reads every run of the period instead.
      mode_time: failed("started_at", "mode", "evaluation"),
      mode_service: failed("service", "started_at", "mode", "evaluation"),
      ...Object.fromEntries(
        ["service", "agent", "version", "verdict", "process", "person", "conversation"].map((column) => [
          column,
          served(column, "started_at", "id"),
        ]),
      ),
    },
  },
  /** What went wrong in each run. A served run's `started_at` and `id` are repeated, to list a rule's runs in order. */
  findings: {
    columns: {
      run: "bigint",
      place: "integer",
      rule: "text?",
      code: "text?",
      tool: "text?",
      layer: "text?",
      cause: "text?",
      started_at: "bigint?",
      id: "text?",
    },
    key: ["run", "place"],
    owner: "runs",
    indexes: {
      run: { on: ["run", "place"], unique: true },
      rule: { on: ["rule", "started_at", "id"], where: "started_at is not null" },
      mark: { on: ["code", "run", "rule"], where: "rule is null" },
    },
  },
  /** Each system prompt of an evaluation's runs once, however many runs had it. */
  prompts: { columns: { hash: "text", encoding: "text", body: "bytes" }, key: ["hash"] },
  /** The runs of evaluations, which never expire. Where there is a `prompt`, the body holds null for it. */
  run_bodies: {
    columns: { run: "rowid", prompt: "text?", encoding: "text", body: "bytes" },
    key: ["run"],
    owner: "runs",
    references: { prompt: "prompts.hash" },
  },
  /** Served runs with their grades, the text that a search reads, and the Measures as JSON. */
  live_bodies: { columns: { run: "rowid", encoding: "text", body: "bytes" }, key: ["run"], owner: "runs", bulky: true },
  live_texts: { columns: { run: "rowid", text: "text" }, key: ["run"], owner: "runs", bulky: true },
  live_measures: { columns: { run: "rowid", measures: "text" }, key: ["run"], owner: "runs" },
  /**
   * What each call of a served run took of a limit across conversations. `key` is a keyed hash, and `amount` is decimal
   * text. A key, an amount or a time is null where the record does not show it.
   */
  live_shares: {
    columns: {
      run: "bigint",
      place: "integer",
      rule: "text",
      key: "text?",
      amount: "text?",
      in_doubt: "integer",
      taken_at: "real?",
      expires_at: "real?",
    },
    key: ["run", "place"],
    owner: "runs",
    indexes: { run: { on: ["run", "place"], unique: true }, time: { on: ["rule", "key", "taken_at"] } },
  },

  /** Also the queue of work: a trace is settled once `due_at` has passed. That is 0 if it is only to be read again. */
  traces: {
    columns: {
      seq: "serial",
      id: "text",
      /** The id of its run. */
      run: "text?",
      conversation: "text?",
      person: "text?",
      has_root: "integer",
      records: "integer",
      bytes: "bigint",
      arrived: "integer",
      settled: "integer",
      received_at: "bigint",
      due_at: "bigint?",
    },
    key: ["seq"],
    indexes: {
      id: { on: ["id"], unique: true },
      run: { on: ["run", "received_at"] },
      due: { on: ["due_at"], where: "due_at is not null" },
    },
  },
  pieces: {
    columns: { trace: "bigint", digest: "text", encoding: "text", body: "bytes" },
    key: ["trace", "digest"],
    owner: "traces",
    bulky: true,
    indexes: { trace: { on: ["trace", "digest"], unique: true } },
  },
  /** Sessions of the guard over HTTP, each with its latest entry, encrypted. */
  guard_sessions: {
    columns: {
      id: "text",
      conversation: "text",
      person: "text?",
      revision: "integer",
      updated_at: "bigint",
      encoding: "text",
      body: "bytes",
    },
    key: ["id"],
    indexes: { conversation: { on: ["conversation"] }, person: { on: ["person"] }, updated_at: { on: ["updated_at"] } },
  },
  /** The earlier entries of a session, from place 0. */
  guard_entries: {
    columns: { session: "text", place: "integer", encoding: "text", body: "bytes" },
    key: ["session", "place"],
    owner: "guard_sessions",
    indexes: { session: { on: ["session", "place"], unique: true } },
  },
  /**
   * What the guard's calls took of limits across conversations. They outlast their sessions, so nothing here names a
   * person: `account` is a keyed hash of the rule and its key. `amount` is decimal text.
   */
  guard_shares: {
    columns: { id: "text", account: "text", amount: "text", taken_at: "real", expires_at: "real?" },
    key: ["id"],
    indexes: { account: { on: ["account", "taken_at", "amount"] }, expiry: { on: ["expires_at"] } },
  },

  judge_memory: { columns: { key: "text", value: "text", kept_at: "bigint" }, key: ["key"] },
  /**
   * In this and `labels`, rows are only added, and the latest counts. A `subject` is a hash of a run's id and content,
   * and `run` is the served run with which the row is deleted. That has judgements here only once it is labelled.
   */
  judgements: {
    columns: { seq: "serial", subject: "text", question: "text", evaluation: "text", judgement: "text", run: "text?" },
    key: ["seq"],
    indexes: { subject: { on: ["subject", "question"] }, run: { on: ["run"], where: "run is not null" } },
  },
  labels: {
    columns: { seq: "serial", subject: "text", question: "text", label: "text", run: "text?" },
    key: ["seq"],
    indexes: { subject: { on: ["subject", "question"] }, run: { on: ["run"], where: "run is not null" } },
  },
  /** The queue of the judge, and afterwards its answers, by a run's id. `due_at` is null once a job is finished. */
  judge_jobs: {
    columns: {
      run: "text",
      subject: "text",
      sampled: "integer",
      status: "text",
      attempts: "integer",
      queued_at: "bigint",
      judged_at: "bigint?",
      due_at: "bigint?",
      record: "text",
    },
    key: ["run"],
    indexes: {
      due: { on: ["sampled", "due_at"], where: "due_at is not null" },
      age: { on: ["queued_at"] },
      answer: { on: ["judged_at"] },
    },
  },
  /** What the judge has spent, with what is set aside for calls under way. */
  judge_spending: {
    columns: { day: "text", currency: "text", amount: "real", calls: "integer", input: "bigint", output: "bigint" },
    key: ["day", "currency"],
    indexes: { day: { on: ["day", "currency"], unique: true } },
  },

  /** `open_key` is null once it has ended, so that a key has at most one open incident. */
  incidents: {
    columns: { seq: "serial", open_key: "text?", incident: "text" },
    key: ["seq"],
    indexes: { key: { on: ["open_key"], unique: true } },
  },
  /** Alerts and scores that have yet to be delivered, and go with their `run`. `due_at` is null for one given up. */
  outbox: {
    columns: {
      seq: "serial",
      destination: "text",
      run: "text?",
      message: "text",
      attempts: "integer",
      created_at: "bigint",
      due_at: "bigint?",
      error: "text?",
    },
    key: ["seq"],
    indexes: { destination: { on: ["destination", "seq"] }, run: { on: ["run"] } },
  },
} as const satisfies Record<string, TableDefinition>

export type TableName = keyof typeof TABLES

type RowOf<Columns> = {
  -readonly [Name in keyof Columns]: Columns[Name] extends `${infer Type extends ColumnType}?`
    ? ColumnValues[Type] | null
    : ColumnValues[Columns[Name] & ColumnType]
}

export type Schema = { [Name in TableName]: RowOf<(typeof TABLES)[Name]["columns"]> } & {
  migrations: { version: number; applied_at: string }
}

/** Each bulky table, with its column that holds the `seq` of its owner. */
export const BULKY = Object.entries<TableDefinition>(TABLES).flatMap(([table, { bulky, key, owner }]) =>
  bulky && owner && owner !== "guard_sessions" ? { table, key: key[0] as string, owner } : [],
)
