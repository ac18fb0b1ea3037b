import { InputError } from "../base/errors.ts"
import { readRecords, takeEach } from "../formats/io/records.ts"
import { type Item, type JudgeVerdict, makerKey } from "../judge/calibration.ts"
import { badRecord, type ReadProblem } from "../transcript/read-event.ts"
import { columnNotes, HUMAN_COLUMNS, LABEL_COLUMNS, makerKind, nameIn, parseAnswer } from "./label-file.ts"

const COLUMNS = {
  ...LABEL_COLUMNS,
  human: HUMAN_COLUMNS,
  judge: "judge judge_verdict judge_label verdict prediction 裁判 评判 模型判断 模型标注 机器".split(" "),
  reason: ["reason", "judge_reason", "理由"],
  model: ["judge_model"],
  version: ["rubric_version"],
  repeat: ["repeat"],
}
const NEEDS =
  'It needs a "human" and a "judge" for each "id". To store labels that have no verdict yet, use `nofluke label`.'

const MOST_LEVELS = 11

interface Draft {
  item: Item
  /** By judge, each with its answers by repeat. */
  verdicts: Map<string, JudgeVerdict & { draws: Map<string, number | null> }>
}

/** Reads files of `{ id, human, judge }`. Where there are several, each is a judge of its own unless it names a model. */
export async function readVerdictFiles(
  paths: readonly string[],
  encoding?: string,
): Promise<{ items: Item[]; problems: ReadProblem[]; notes: string[] }> {
  const drafts = new Map<string, Draft>()
  const problems: ReadProblem[][] = []
  const notes: string[] = []
  let order = 0
  for (const path of paths) {
    const records = await readRecords(path, { columns: COLUMNS, required: ["human", "judge"], needs: NEEDS, encoding })
    const { entries } = records
    notes.push(...columnNotes(path, records, "human"))
    const hasIds = entries.some((entry) => !("message" in entry) && nameIn(entry.values.id) !== undefined)
    problems.push(
      takeEach(entries, (values, where) => {
        const humans = [values.human].flat().map((value) => parseAnswer(value, "label_of_human_unreadable"))
        const draws = [values.judge].flat().map((value) => parseAnswer(value, "label_of_judge_unreadable"))
        if ([...humans, ...draws].every((answer) => answer === undefined)) return
        const [id, question] = [hasIds ? nameIn(values.id) : where, nameIn(values.question)]
        if (id === undefined) throw badRecord("label_or_verdict_without_id")
        const key = JSON.stringify([id, question])
        const draft: Draft = drafts.get(key) ?? {
          item: { id, question, labels: [], verdicts: [] },
          verdicts: new Map(),
        }
        const by = nameIn(values.by) ?? ""
        const kind = makerKind(by, values.kind)
        const [version, model] = [nameIn(values.version), nameIn(values.model) ?? (paths.length > 1 ? path : undefined)]
        const judge = JSON.stringify([version, model])
        const verdict = draft.verdicts.get(judge) ?? {
          version,
          model,
          reason: nameIn(values.reason),
          order: order++,
          draws: new Map(),
        }

        const labels = humans.flatMap((score, at) =>
          typeof score === "number" ? { score, kind, by: `${makerKey(by)}#${at}`, note: nameIn(values.note) } : [],
        )
        const earlier = (label: (typeof labels)[number]): number | undefined =>
          draft.item.labels.find((one) => one.by === label.by && one.kind === kind)?.score
        if (labels.some((label) => (earlier(label) ?? label.score) !== label.score))
          throw badRecord("label_given_twice", { id })
        const numbered = draws.flatMap((score, at) =>
          score === undefined ? [] : [[`${nameIn(values.repeat)}#${at}`, score] as const],
        )
        if (numbered.some(([repeat, score]) => verdict.draws.has(repeat) && verdict.draws.get(repeat) !== score))
          throw badRecord("label_verdict_given_twice", { id })

        drafts.set(key, draft)
        draft.verdicts.set(judge, verdict)
        draft.item.labels.push(...labels.filter((label) => earlier(label) === undefined))
        for (const [repeat, score] of numbered) verdict.draws.set(repeat, score)
      }),
    )
  }
  const items = [...drafts.values()].map(({ item, verdicts }) => ({
    ...item,
    verdicts: [...verdicts.values()].map(({ draws, ...verdict }) => {
      const [score, ...repeats] = draws.values()
      return { ...verdict, score: score ?? undefined, repeats }
    }),
  }))
  const scores = items.flatMap(({ labels, verdicts }) => [...labels, ...verdicts].flatMap(({ score }) => score ?? []))
  if (new Set(scores).size > MOST_LEVELS) {
    throw new InputError(
      `${paths.join(", ")}: There are ${new Set(scores).size} different answers, so these are scores and not levels. Turn each into yes or no at your pass mark.`,
    )
  }
  const questions = new Set(items.map(({ question }) => question)).size
  if (questions > 5 && questions > items.length / 2)
    notes.push(
      'Most rows have a "question" of their own. That column names what the judge was asked: if it holds the user\'s words, rename it.',
    )
  return { items, problems: problems.flat(), notes }
}
