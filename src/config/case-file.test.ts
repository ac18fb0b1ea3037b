import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { expect, onTestFinished, test } from "vitest"
import { readCases } from "./case-file.ts"

function read(name, content, options) {
  const folder = mkdtempSync(join(tmpdir(), "nofluke-cases-"))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  if (content !== undefined) writeFileSync(join(folder, name), content)
  return readCases(join(folder, name), options)
}

const CASES = [
  { id: "00123", input: "北京天气, 如何？", tags: ["工具", "中文"], vars: { city: "北京" } },
  { id: "b", input: "Hi" },
]
const LINES = CASES.map((one) => JSON.stringify(one))
const ROWS = '00123,"北京天气, 如何？",工具、中文,北京\nb,Hi,,\n'
const YAML =
  "- id: 00123\n  input: 北京天气, 如何？\n  tags: [工具, 中文]\n  vars: { city: 北京 }\n- { id: b, input: Hi }\n"

test.each([
  ["JSONL", "a.jsonl", `\ufeff${LINES.join("\r\n\r\n")}`, 3],
  ["a JSON list", "a.json", `[\n${LINES.join(",\n")}\n]`, 3],
  ["JSON under cases", "a.json", `{ "cases": [\n${LINES.join(",\n")}\n] }`, 3],
  ["YAML", "a.yaml", YAML, 5],
  ["YAML from Windows", "a.YML", `\ufeffcases:\n${YAML}`.replaceAll("\n", "\r\n"), 6],
  ["CSV", "a.csv", `id,input,tags,city\n${ROWS}`, 3],
  ["a title and empty rows", "a.csv", `\ufeff回归用例,,,\n,,,\n\nID, Input ,TAGS,City\n${ROWS},,,\n`, 6],
  ["Chinese headers", "a.csv", `用例编号,问题,标签,vars.city\n${ROWS}`, 3],
  ["semicolons", "a.csv", 'sep=;\r\nid;input;tags;city\r\n="00123";北京天气, 如何？;工具,中文;北京\r\nb;Hi;;', 4],
  ["TSV", "a.tsv", 'id\tinput\ttags\tvars\n00123\t北京天气, 如何？\t["工具","中文"]\t{"city":"北京"}\nb\tHi', 3],
])("%s gives the same cases, and their lines", async (_, name, content, line) => {
  const { cases, locate } = await read(name, content)
  expect(cases).toEqual(CASES)
  expect(String(locate([1, "input"]))).toContain(`${name}:${line}`)
})

test.each([
  ["a.jsonl", '{"id": 12345678901234567891, "input": "查 12345678901234567891", "vars": {"n": 0.30000000000000004}}'],
  ["a.yaml", "- { id: 12345678901234567891, input: 查 12345678901234567891, vars: { n: 0.30000000000000004 } }"],
  ["a.csv", 'id,input,vars\n12345678901234567891,查 12345678901234567891,"{""n"": 0.30000000000000004}"'],
])("a long id in %s keeps every digit", async (name, content) => {
  const id = "12345678901234567891"
  expect((await read(name, content)).cases).toEqual([{ id, input: `查 ${id}`, vars: { n: 0.1 + 0.2 } }])
})

test("other columns are vars, named as an expression can write them", async () => {
  const { cases } = await read("a.csv", "input,Order ID,userName,Ship-To,城市,vars.world\nHi,007,ann,x,北京,earth")
  expect(cases[0].vars).toEqual({ order_id: "007", userName: "ann", ship_to: "x", 城市: "北京", world: "earth" })
})

test("a cell may hold line breaks, JSON or a spreadsheet's TRUE", async () => {
  const { cases } = await read("a.csv", 'input,turns,confirm\r\n"一\r\n二",,TRUE\r\n,"[""甲"",""乙""]",')
  expect(cases).toEqual([{ input: "一\n二", confirm: true }, { turns: ["甲", "乙"] }])
})

test("a table may leave the input to the suite", async () => {
  const { cases } = await read("a.csv", "天气用例\n编号;Description;city\n1;首都;北京")
  expect(cases).toEqual([{ id: "1", description: "首都", vars: { city: "北京" } }])
})

test("GBK is refused until it is named", async () => {
  const bytes = Buffer.concat([Buffer.from("input\n"), Buffer.from("b1b1bea9", "hex")])
  await expect(read("a.csv", bytes)).rejects.toThrow(
    "Save it as UTF-8, or name its encoding with `encoding` in the suite",
  )
  expect((await read("a.csv", bytes, { encoding: "gbk" })).cases).toEqual([{ input: "北京" }])
})

test.each([
  ["a.csv", undefined, /a\.csv .*no such file/i],
  ["a.csv", "\n", "The file is empty"],
  ["a.csv", "id,input\n,\n", "holds no cases"],
  ["a.ods", "PK", "Save this one as .xlsx"],
  ["a.csv", "name,text\n1,Hi", 'No row names an "input"'],
  ["a.csv", "input,goal\nHi,[]", 'Did you mean "goals"?'],
  ["a.csv", "input,City,city\nHi,a,b", "have the same name"],
  ["a.csv", "input,Input\nHi,Ho", "have the same name"],
  ["a.csv", "id,input\n1,Hi, there", /a\.csv:2 .*Put quotes around/],
  ["a.csv", 'id,input\n1,Hi\n2,"Ho\n3,Ha', /a\.csv:3 .*never closes/],
  ["a.csv", "id,input,n\n1,Hi,2\n合计,,2", /a\.csv:3 .*a note or a total/],
  ["a.csv", "id,,input\n1,x,Hi", /a\.csv:2 .*has no header/],
  ["a.csv", "id,input\n1.23457E+17,Hi", /a\.csv:2 .*rounded the id/],
  ["a.csv", "input,vars\nHi,{“a”: 1}", /a\.csv:2 .*quotes are curly/],
  ["a.csv", "input,context\nHi,七天内可退货", 'name the column "vars.context"'],
  ["a.csv", 'input,vars,a\nHi,"{""a"":1}",2', "both a column and a key"],
  ["a.jsonl", `${LINES[0]}\n{"id": \n${LINES[1]}`, /a\.jsonl:2 .*not valid JSON/],
  ["a.yaml", "id: a\ninput: Hi", "must hold a list of cases"],
  ["a.yaml", `goals: []\ncases:\n${YAML}`, 'Put "goals" in the suite'],
])("%s with %j is refused: %s", async (name, content, message) => {
  await expect(read(name, content)).rejects.toThrow(message)
})

test("a table's expected is a var, unless it is written as calls or output", async () => {
  const rows = 'a,Hi,sunny,,\nb,Hi,"{""calls"": []}",,\nc,Hi,,"[{""tool"": ""refund""}]",007\n'
  expect((await read("a.csv", `id,input,Expected,expected.calls,expected.output\n${rows}`)).cases).toEqual([
    { id: "a", input: "Hi", vars: { expected: "sunny" } },
    { id: "b", input: "Hi", expected: { calls: [] } },
    { id: "c", input: "Hi", expected: { calls: [{ tool: "refund" }], output: "007" } },
  ])
  await expect(read("a.csv", "id,input,expected\na,Hi,{calls: [}\n")).rejects.toThrow(/a.csv:2 .*not valid JSON/)
})

test("an ADK evalset is a file of cases", async () => {
  const said = (text) => ({ parts: [{ text }] })
  const intermediate_data = { tool_uses: [{ name: "refund", args: { id: "A1" } }] }
  const conversation = [{ user_content: said("Refund"), final_response: said("Done"), intermediate_data }]
  const early = {
    query: "Refund",
    reference: "Done",
    expected_tool_use: [{ tool_name: "refund", tool_input: { id: "A1" } }],
  }
  const expected = { calls: [{ tool: "refund", args: { id: "A1" } }], output: "Done" }
  for (const evalset of [{ eval_cases: [{ eval_id: "e", conversation }] }, [{ name: "e", data: [early] }]]) {
    const { cases } = await read("a.evalset.json", JSON.stringify(evalset))
    expect(cases).toEqual([{ id: "e", turns: [{ say: "Refund", verbatim: true }], expected }])
  }
})
