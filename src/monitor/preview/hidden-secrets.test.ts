import { expect, test } from "vitest"
import { HiddenSecrets } from "./hidden-secrets.ts"
import { compileText } from "./preview.ts"

const hide = (text) => new HiddenSecrets(text, compileText(text).policy)
const rule = (body) => `rules:\n  - id: r\n    ${body}\n  - { id: other, before: pay, must: args.amount < 5 }\n`

test.each([
  `at: reply\n    never: leaks(reply, "PLUM-7731") # PLUM-7731 is the staff's code`,
  `at: reply\n    never: '["x1y2z3", "PLUM-7731"].exists(s, leaks(reply, s))'`,
  `at: reply\n    never: 'leaks(reply, "PLUM" + "-7731")'`,
  `at: reply\n    never: 'leaks(reply, "PLUM\\u002d7731")'`,
  `at: reply\n    never: >\n      leaks(reply, "PLUM\n      7731")`,
  `check: { noLeak: [PLUM-7731, 7731] }`,
  `check: { noLeak: "PLUM\\x2d7731" }`,
  `check: { refusal: { secrets: PLUM-7731 } }`,
])("a secret is hidden, and the rule still works: %j", (body) => {
  const written = rule(body)
  const hidden = hide(written)
  expect(hidden.text).not.toMatch(/PLUM|7731/)
  const edited = compileText(hidden.text.replace("< 5", "< 9"), hidden)
  expect(edited.policy.definition).toEqual(compileText(written.replace("< 5", "< 9")).policy.definition)
})

test("an edited rule is not given the secret", () => {
  const hidden = hide(rule(`at: reply\n    never: leaks(reply, "PLUM-7731")`))
  const edited = hidden.text.replace('leaks(reply, "__secret__")', `'"__secret__".startsWith("P")'`)
  expect(compileText(edited, hidden).mistakes).toMatchObject([
    { line: 2, message: expect.stringContaining("not edited") },
  ])
})

test("a secret that comes from the run hides nothing of the policy", () => {
  const written = rule(`at: reply\n    never: leaks(reply, context["code"])`)
  expect(hide(written).text).toBe(written)
})
