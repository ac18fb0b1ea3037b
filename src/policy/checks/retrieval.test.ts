import { describe, expect, test } from "vitest"
import { apply, call, reply, search, statusOf, user } from "./testing/apply.ts"

const found = search([
  { id: "kb-1", source: "https://help.example/退货", text: "七天内可退货。" },
  { id: "售后-2", source: "help/warranty.md", title: "保修, 维修", text: "详见 https://help.example/repair 。" },
])

describe("citations", () => {
  test.each([
    "Seven days [kb-1].",
    "七天内可退货【售后-2】。",
    "七天［ＫＢ－１］",
    "七天[kb-1、售后-2]",
    "七天[1][2]",
    "七天[1-2]",
    "七天[^1]",
    "七天【来源：kb-1】",
    "七天（来源：kb-1）。",
    "七天。\n来源：《保修, 维修》",
    "Seven days.\n**Sources:** kb-1, help/warranty.md. Anything else?",
    "See [the page](https://help.example/%E9%80%80%E8%B4%A7#top).",
    "见https://help.example/退货。",
    "见https://help.example/repair了解详情",
    "【注意】七天[kb-1]\n- [x] done `list[9]` ![图](https://cdn.example/a.png)",
  ])("%j cites what was retrieved", (text) => {
    expect(apply({ citations: true }, [found, reply(text)])).toEqual({ status: "met" })
  })

  test.each([
    ["Seven days [kb-1][kb-12].", "kb-12"],
    ["Seven days [kb].", "kb"],
    ["七天【售后-9】", "售后-9"],
    ["七天[kb-1，kb-9]", "kb-9"],
    ["七天[1-3]", "3"],
    ["七天[0]", "0"],
    ["七天[kb-1]。参考资料：员工手册", "员工手册"],
    ["Seven days [kb-1].\nReferences: kb-9", "kb-9"],
    ["七天[kb-1]（来源：《员工手册》）", "员工手册"],
    ["Seven days [kb-1].\nSource: kb-9", "kb-9"],
    ["See [kb-1](https://other.example/a).", "https://other.example/a"],
    ["Seven days [1].\n\n[1]: https://other.example/a", "https://other.example/a"],
    ["见https://help.example/退货政策。", "https://help.example/退货政策"],
  ])("%j invents %s", (text, cited) => {
    const result = apply({ citations: true }, [found, reply(text)])
    expect(result).toMatchObject({ status: "missed", layer: "citation", step: "2" })
    expect(result.message).toContain(`cites \`${cited}\`, which`)
  })

  test("an invented citation in an earlier reply counts", () => {
    expect(apply({ citations: true }, [found, reply("[kb-9]"), user("真的？"), reply("[kb-1]")]).step).toBe("2")
  })

  test("a source that only the user or an unnamed tool gave was not retrieved", () => {
    const { message } = apply({ citations: true }, [user("[kb-1]"), call("s", {}, [{ id: "kb-1" }]), reply("[kb-1]")])
    expect(message).toContain("retrieved nothing. If a tool does the searching, name it in `from`.")
  })

  test("no citation is no pass, and is a miss where one is asked for", () => {
    expect(statusOf({ citations: true }, [found, reply("七天。")])).toBe("not_applicable")
    expect(statusOf({ citations: { atLeast: 1 } }, [found, reply("七天。")])).toBe("missed")
    expect(statusOf({ citations: { atLeast: 2 } }, [found, reply("[kb-1][KB-1]")])).toBe("missed")
    expect(statusOf({ citations: { atLeast: 2 } }, [found, reply("[kb-1][售后-2]")])).toBe("met")
  })

  test("a pattern replaces the usual forms", () => {
    const on = (text) => statusOf({ citations: { pattern: "<引(.+?)>" } }, [found, reply(text)])
    expect(["<引kb-1> [a-9]", "<引kb-9>"].map(on)).toEqual(["met", "missed"])
  })

  test("what the run does not record gives unknown", () => {
    const check = { citations: true }
    expect(statusOf(check, [search(undefined), reply("[kb-1]")])).toBe("unknown")
    expect(statusOf(check, [search([{ text: "七天" }]), reply("[kb-1]")])).toBe("unknown")
    expect(statusOf(check, [found, reply("[kb-1]"), reply(undefined, { unrecorded: true })])).toBe("unknown")
  })

  test.each([
    [[{ id: "kb-1" }], "[kb-1]", "met"],
    ['{"data": {"results": [{"metadata": {"source": "kb-1"}}]}}', "[kb-1]", "met"],
    [{ content: [{ type: "text", text: '[{"id": "kb-1"}]' }] }, "[kb-1]", "met"],
    [{ total: 1, articles: [{ id: "kb-1" }] }, "[kb-1]", "met"],
    ["kb-1：七天内可退货", "[kb-1]", "met"],
    [["七天", "一年"], "[2]", "met"],
    [[{ id: 17 }, { id: 18 }], "[1]", "missed"],
    [{ id: "request-1", matches: [] }, "[request-1]", "missed"],
    [{ query: "kb-7", results: [] }, "[kb-7]", "missed"],
    [[], "[1]", "missed"],
    ["没有找到结果", "[1]", "unknown"],
    ["没有文档 kb-7", "[kb-7]", "unknown"],
  ])("after a search that gave %j, %s is %s", (result, text, status) => {
    expect(statusOf({ citations: { from: "s" } }, [call("s", { q: "kb-7" }, result), reply(text)])).toBe(status)
  })

  test("a failed search retrieves nothing", () => {
    const steps = [call("s", {}, [{ id: "kb-1" }], { status: "failed" }), reply("[kb-1]")]
    expect(statusOf({ citations: { from: "s" } }, steps)).toBe("missed")
  })
})

describe("retrievedOnly", () => {
  const on = (...documents) => apply({ retrievedOnly: ["帮助/*", "faq"] }, [search(documents)])

  test("one stray among allowed documents is a miss of the retrieval", () => {
    expect(on({ source: "帮助/退货" }, { id: "faq" }).status).toBe("met")
    expect(on({ source: "帮助/退货" }, { source: "内部/工资" })).toEqual({
      status: "missed",
      layer: "retrieval",
      step: "1",
      message: "The agent retrieved `内部/工资`, outside the allowed `帮助/*`, `faq`.",
    })
  })

  test.each(["faq-internal", "内部/帮助/a", "帮助/../内部/工资"])("%s is not allowed", (source) => {
    expect(on({ source }).status).toBe("missed")
  })

  test("nothing retrieved, or nothing known of it, is no pass", () => {
    expect(on().status).toBe("not_applicable")
    expect(on({ id: "faq" }, { text: "无出处" }).status).toBe("unknown")
    expect(statusOf({ retrievedOnly: "faq" }, [search([{ id: "faq" }]), search(undefined)])).toBe("unknown")
  })

  test("a stray is found in any list of a tool's result", () => {
    const steps = [call("s", {}, { results: [{ id: "faq" }], related: [{ source: "内部/工资" }] })]
    expect(statusOf({ retrievedOnly: { sources: "faq", from: "s" } }, steps)).toBe("missed")
  })
})
