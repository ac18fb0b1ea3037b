import { plural } from "../../base/plural.ts"
import {
  grid,
  halfCounts,
  PASS_HAT_K_MEANING,
  PASS_HAT_K_SHOWN,
  passHatK,
  rateNotes,
  rates,
  unreadableNote,
} from "../content/figures.ts"
import { guardNote } from "../content/guard.ts"
import { judgeNotes } from "../content/judges.ts"
import { unpricedNote } from "../content/spending.ts"
import { runsText } from "../content/tables.ts"
import { GATES, gateReasons, showAllCommand } from "../content/words.ts"
import type { Report } from "../report.ts"
import { code, paragraphs, phrase, table } from "./syntax.ts"

/** The gate comes first, since a comment is read from the top. */
export function overview({ id, name, agent, policy, guarded, conclusion }: Report["evaluation"]): string {
  const { summary, gate, problems } = conclusion
  const reasons = gateReasons(gate, phrase)
  const quadrants = grid(summary)?.map((row) => row.map(({ text }) => text))
  const trials = passHatK(summary)
  const hidden = trials.length - 1 - PASS_HAT_K_SHOWN
  return paragraphs([
    `## nofluke: ${code(name)}${agent === undefined ? "" : `, agent ${code(agent)}`}${guarded ? ", guarded" : ""}`,
    `**${GATES[gate.status].mark} Gate ${gate.status}**${reasons}`,
    problems.count > 0 && `**✗ ${unreadableNote(problems.count)}**`,
    `${runsText(summary)}${policy === undefined ? "" : `, graded against ${code(policy)}`}.`,
    quadrants
      ? table(quadrants)
      : halfCounts(summary)
          .map(({ text }) => `- ${text}`)
          .join("\n"),
    rates(summary)
      .map(([label, rate, interval]) => `${label} **${rate}**${interval && ` (${interval})`}.`)
      .join(" "),
    rateNotes(summary).join(" "),
    unpricedNote(summary.unpriced, code),
    ...judgeNotes(summary, code),
    guardNote(summary) ?? false,
    trials.length > 0 && `${table(trials.slice(0, 1 + PASS_HAT_K_SHOWN), [0, 1, 2])}\n\n${PASS_HAT_K_MEANING}`,
    hidden > 0 && `… and ${plural(hidden, "more value")} of k: ${code(showAllCommand(id))}`,
  ])
}
