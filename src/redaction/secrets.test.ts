import { expect, test } from "vitest"
import type { Run } from "../run/run.ts"
import { foundIn, maskText, Secrets } from "./secrets.ts"

const KEY = `sk-${"a1".repeat(12)}`

function secretsOf(args: unknown, secrets?: string[]): Secrets {
  const run: Run = { id: "r", secrets, steps: [{ id: "1", kind: "tool", tool: "login", status: "ok", args }] }
  return new Secrets(foundIn(run))
}

test("credentials are lettered in the order met, whatever their values", () => {
  expect(maskText(`${KEY} then ${KEY}b then ${KEY}`)).toBe("[redacted:a] then [redacted:b] then [redacted:a]")
})

test.each([
  ["Tr0ub4dor-3xyz", "it was `Tr0ub4dor-3xyz`", "it was `[redacted:a]`"],
  ["Tr0ub4dor-3xyz", 'note: "see Tr0ub4…"', 'note: "see [redacted:a]…"'],
  ["Tr0ub4dor-3xyz", "It ends with: …dor-3xyz, sorry", "It ends with: …[redacted:a], sorry"],
  ["Tr0ub4dor-3xyz", "sent VHIwdWI0ZG9yLTN4eXo=", "sent [redacted:a]="],
  ['say "a\nb" twice', String.raw`got {"x":"say \"a\nb\" twice"}`, 'got {"x":"[redacted:a]"}'],
  ['say "a\nb" twice', 'got `say "a b" twice`', "got `[redacted:a]`"],
  ["p@ss/word", "GET /in?p=p%40ss%2Fword", "GET /in?p=[redacted:a]"],
  ["芝麻开门", String.raw`他说芝麻开门, "\u829d\u9ebb\u5f00\u95e8"`, '他说[redacted:a], "[redacted:a]"'],
  [4821, "4821 is not 148210", "[redacted:a] is not 148210"],
  ["7", "at step 7 it was `7`", "at step 7 it was `[redacted:a]`"],
  ["redacted", "it was redacted", "it was [redacted:a]"],
])("the password %j is masked where no name gives it away: %s", (password, text, masked) => {
  expect(secretsOf({ password }).text(text)).toBe(masked)
})

test("a password that is one of our words changes no kind, verdict, rule or count", () => {
  const secrets = secretsOf({ password: "unknown", api_key: "refund" })
  const grade = {
    outcome: { status: "unknown" },
    process: { findings: [{ rule: "refund-once", stepNumber: 2 }], applied: { "no-password": 1 } },
  }
  expect(secrets.mask(grade)).toEqual(grade)
})

test("a field that is not known is masked", () => {
  expect(secretsOf({ password: "hunter22" }, ["芝麻开门"]).mask({ novel: [{ deep: "hunter22 芝麻开门" }] })).toEqual({
    novel: [{ deep: "[redacted:a] [secret]" }],
  })
})

test("a name shows nothing of its secrets, not even which they are", () => {
  expect(secretsOf({ password: "hunter22" }, ["open sesame"]).name(`hunter22/open sesame/${KEY}`)).toBe(
    "[redacted]/[redacted]/[redacted]",
  )
})
