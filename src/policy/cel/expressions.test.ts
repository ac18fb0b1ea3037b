import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { call, grade, reply, user } from "../../grade/testing/script.ts"
import { compilePolicy } from "../compile-policy.ts"
import { functionNames } from "./environment.ts"

const policyOf = (must) => compilePolicy({ rules: [{ id: "r", before: "act", must }] })
const args = { n: 3, price: "¥1,200.50", items: [1, 2], name: "Ann", day: "2024-05-01", box: { length: 7 }, none: null }
const steps = [user("Hi"), reply("Sure?"), user("yes"), call("get", {}, '{"b":1,"a":[2]}'), call("act", args, "ok")]
const processOf = (must) => grade(policyOf(must), steps).process

test.each([
  'user[-1] == "yes" && said[-1] == "Sure?" && calls[-1].tool == "get" && args.items[-2] == 1',
  `calls.exists(c, string(c.result) == '{"a":[2],"b":1}') && string(args.none) == "null"`,
  `json(args.items) == "[1,2]" && json(args.name) == '"Ann"' && bytes(json(args)).json().n == 3`,
  "args.items.length == 2 && args.name.length == 3 && args.box.length == 7 && user.length == 2",
  "args.coupon == null && args.none == null && args.n != null && !has(args.a.b.c) && has(args.box.length)",
  'args.name.substring(0, 20) == "Ann" && args.name.substring(-2) == "nn" && args.name.substring(0, args.n) == "Ann"',
  "double(args.price) == 1200.5 && sum(args.items) == 3 && sum([0.1, 0.2]) == 0.3 && int(true) == 1",
  'timestamp(args.day) + duration("7d") == timestamp("2024-05-08 08:00+08:00")',
  'string(timestamp(1714521600000)) == "2024-05-01T00:00:00Z" && int(timestamp(args.day)) == 1714521600',
  "10 - (4 - args.n) == 9 && (args.n + 1) * 2 == 8 && !(args.n in [1, 2]) && 1e-12 > 0.0 && -(-args.n) == 3",
  'cel.bind(x, args.n, x == 3) && {"a": 1}.a == 1 && user + said != [] && (user)[0] == "Hi"',
  'user[0] != null && (size(user) > 5 ? user[5] : null) == null && args.n < 1e21 && {-1: "a"}[-1] == "a"',
  'args.items[-(-1)] == 2 && sum(["1e3", args.price]) == 2200.5',
  '[args.day].map(d, {"t": timestamp(d)}).all(m, m.t.getFullYear() == 2024 && m.t > timestamp("2020-01-01"))',
  "args.items.all(sum, [sum].all(known, [known].all(said, [said].all(json, json > 0))))",
])("%s holds", (must) => expect(processOf(must)).toMatchObject({ status: "pass" }))

test.each([
  ['calls[0].name == "x"', "which a call does not have"],
  ['calls.filter(c, true).exists(c, c.output == "x")', "which a call does not have"],
  ['"get" in calls', "calls.exists"],
  ['calls.tool == "x"', "calls[-1]"],
  ['user.contains("yes")', "user.exists(m"],
  ['user[0].content == "x"', "A text has no fields"],
  ["len(user) > 0", "size(list)"],
  ["args.n.orValue(0) > 0", "has(a.b)"],
  ["args?.n > 0", "has(a.b)"],
  ["args.items.at(-1) == 2", "args.items[-1]"],
  ["args.day.getFullYear() == 2024", "timestamp(args.day)"],
  ["calls.filter(c, true).all(c, c.args.day.getFullYear() == 2024)", "timestamp(c.args.day)"],
  ['args.day > timestamp("2024-01-01")', "Convert it first"],
  ['timestamp(args.day).getHours("Beijing") > 8', "Asia/Shanghai"],
  ['duration("a week") > duration("1h")', "can never be evaluated"],
  ["args.items.contains(1)", "VALUE in args.items"],
  ["args.items.sum() > 0", "sum(args.items)"],
  ["json(args.name).a == 1", "bytes(text).json()"],
  ["fromUser(args)", "Name one value"],
  [String.raw`known(extract(args.name, r"(ORD|INV)-\d+"))`, "(?:…)"],
  [String.raw`known(extract(args.name, r"\d+(\.\d+)?"))`, "(?:…)"],
  [String.raw`known(extract(args.name, r"\b退款"))`, "Remove that"],
])("%s is refused at load", (must, hint) => expect(() => policyOf(must)).toThrow(hint))

test.each([
  ["args.n > 0 && args.amount < 5", "`args` has no `amount`"],
  ["calls.all(c, c.args.amount < 5)", "for item 1 of `calls` (get), `c.args` has no `amount`"],
  ['user[-3] == "x"', "there is no `user[-3]`, as `user` has 2 items"],
  ["args.price > 5", "`args.price > 5` does not work where `args.price` is text"],
  ["args.name && true", "`args.name` is text, not true or false"],
  ["args.n.all(x, true)", "`args.n` is a number, not a list"],
  ['args.name.first == "x"', "`args.name` is text, so it has no `first`"],
  ["double(args.name) > 1", "`double(args.name)` was given a text that is not a number"],
  ["sum([args.name]) > 1", "in `sum([args.name])`, item 1 of the list is text"],
  ['dyn(leaks(args.name, "sk-12345")) > args.n', "leaks(args.name, [secret])"],
])("%s says which part failed", (must, why) => expect(processOf(must).undecided[0].message).toContain(why))

test("the manual lists every function, and no other", () => {
  const page = readFileSync(new URL("../../../docs/expressions.md", import.meta.url), "utf8")
  const tables = page.slice(page.indexOf("## Functions")).match(/^\|.*/gm).join("\n")
  const listed = new Set([...tables.matchAll(/`(?:\w+\.)?(\w+)\(/g)].map(([, name]) => name))
  expect([...listed, "matches"].sort()).toEqual(functionNames().toSorted())
})
