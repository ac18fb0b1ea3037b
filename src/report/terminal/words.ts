import { plural } from "../../base/wording.ts"
import { count } from "../../messages/figures.ts"
import { bilingual } from "../../messages/language.ts"

export const w = bilingual({
  allLists: [(more: string) => `${more}. --all lists them.`, (more) => `${more}，用 --all 可全部列出。`],
  toSeeRun: ["To see a run step by step:", "逐步查看一次运行："],
  toSeeClearest: ["To see the clearest step by step:", "逐步查看最典型的一次："],
  toPromoteThem: ["To turn them into regression cases:", "把它们转为回归用例："],
  toSeeReport: [(label: string) => `To see the whole report of ${label}:`, (label) => `查看 ${label} 的完整报告：`],
  modeOf: [
    (mode: string, name: string, id: string) => `Mode ${mode} of ${name}, evaluation ${id}`,
    (mode, name, id) => `${name} 的失败模式 ${mode}，评测 ${id}`,
  ],
  description: ["description", "说明"],
  requirements: ["What the broken rules require", "被违反的规则的要求"],
  layers: ["Layers", "出错的环节"],
  layersMeaning: ["runs that went wrong in each", "运行次数"],
  otherRuns: [(n: number) => `… and ${plural(n, "other run")}`, (n) => `……另有 ${count(n)} 次其他运行`],
  moreAlike: [(n: number) => `… and ${count(n)} more like this`, (n) => `……另有 ${count(n)} 次类似的运行`],
  moreThatBroke: [
    (n: number, rules: string) => `… and ${count(n)} more that broke ${rules}`,
    (n, rules) => `……另有 ${count(n)} 次运行违反了 ${rules}`,
  ],
  rest: [
    (n: number, noun: "change" | "document" | "finding") => plural(n, `more ${noun}`),
    (n, noun) => `另有 ${count(n)} ${{ change: "处变化", document: "篇文档", finding: "条检查结果" }[noun]}`,
  ],
  suchAs: [
    (what: string, example: string) => `${what}, such as ${example}`,
    (what, example) => `${what}，例如 ${example}`,
  ],
  worthALook: [(n: number) => `${plural(n, "run")} worth a look`, (n) => `${count(n)} 次运行值得一看`],
  unscoredRuns: [(n: number) => plural(n, "unscored run"), (n) => `${count(n)} 次运行未评分`],
  badRuns: [(n: number) => plural(n, "bad run"), (n) => `${count(n)} 次运行出错`],
  whenPerturbed: [(what: string) => `${what} when perturbed`, (what) => `扰动下有 ${what}`],
  fragileUnder: [
    (variant: string, isSuspect?: boolean) => `${isSuspect ? "may be " : ""}fragile under ${variant}`,
    (variant, isSuspect) => `在扰动 ${variant} 下${isSuspect ? "可能" : "表现"}脆弱`,
  ],
  alsoFragileUnder: [
    (variants: string, isSuspect?: boolean) => `${isSuspect ? "may also be" : "also"} fragile under ${variants}`,
    (variants, isSuspect) => `在扰动 ${variants} 下也${isSuspect ? "可能" : "表现"}脆弱`,
  ],
  withOtherCases: [
    (name: string, n: number) => `${name} and ${plural(n, "other case")}`,
    (name, n) => `${name} 等 ${count(n + 1)} 个用例`,
  ],
  againstBaseline: ["Against the baseline", "与基线对比"],
  withNoRule: [(passes: string) => `${passes} with no rule`, (passes) => `${passes}（没有规则）`],
  perturbedPasses: [
    (held: number, runs: number) => `and ${count(held)} of ${plural(runs, "perturbed run")}`,
    (held, runs) => `${count(runs)} 次扰动运行中有 ${count(held)} 次通过`,
  ],
})
