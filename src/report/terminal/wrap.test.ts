import { stripVTControlCharacters } from "node:util"
import stringWidth from "string-width"
import { expect, test } from "vitest"
import { wrap } from "./wrap.ts"

test("Chinese fills each line, and a word in Latin letters stays whole", () => {
  expect(wrap("用例 A1 的结果正确，但调用 get_order 太晚。", 18)).toEqual([
    "用例 A1 的结果正",
    "确，但调用",
    "get_order 太晚。",
  ])
})

test("at any width, no line begins with a closing mark or ends with an opening one, and nothing is lost", () => {
  const text = `结果正确，但违反了规则（\u001b[1m“先查订单”\u001b[22m）：\u001b[31m换个输入很可能就会失败\u001b[39m。参见 ${"x".repeat(47)}。好`
  const plain = stripVTControlCharacters(text)
  for (let width = 10; width < 60; width++) {
    const rows = wrap(plain, width)
    expect(rows.filter((row) => stringWidth(row) > width || /^[，。：）”]|[（“]$/.test(row))).toEqual([])
    expect(rows.join("").replaceAll(" ", "")).toBe(plain.replaceAll(" ", ""))
    expect(wrap(text, width).map(stripVTControlCharacters)).toEqual(rows)
  }
})

test("a colour does not run on into the next line's margin", () => {
  expect(wrap("\u001b[31m一二三四\u001b[39m", 4)).toEqual(["\u001b[31m一二\u001b[39m", "\u001b[31m三四\u001b[39m"])
})
