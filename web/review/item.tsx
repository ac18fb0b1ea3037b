import { useMutation } from "@tanstack/react-query"
import { EyeOff } from "lucide-react"
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react"
import { language, sayOf } from "../../src/messages/language.ts"
import type { Labelled, Queue } from "../../src/server/contract.ts"
import { useRun } from "../data/queries.ts"
import { request } from "../data/request.ts"
import { Conversation } from "../run/conversation.tsx"
import { PromoteButton, PromotionResult, usePromotion } from "../run/promotion.tsx"
import { Card } from "../ui/card.tsx"
import { answer } from "../ui/format.ts"
import { LongText } from "../ui/long-text.tsx"
import { Loaded, Notice } from "../ui/states.tsx"
import { common } from "../ui/words.ts"
import { Agreement } from "./agreement.tsx"
import { w } from "./words.ts"

/** What each key does, by its name in lower case, while the person is not typing into a field. */
function useKeys(actions: Record<string, (() => void) | undefined>): void {
  const onKey = useEffectEvent((event: KeyboardEvent): void => {
    const { key, target, ctrlKey, metaKey, altKey, repeat } = event
    // A drop-down keeps the focus after a choice, and a letter would only change that choice.
    const owners = key === "Enter" ? "input, select, textarea, button, a, summary" : "input, textarea"
    if (ctrlKey || metaKey || altKey || repeat || (target as Element).closest(owners)) return
    const action = actions[key.toLowerCase()]
    if (!action) return
    event.preventDefault()
    action()
  })
  useEffect(() => {
    document.addEventListener("keydown", onKey)
    return () => document.removeEventListener("keydown", onKey)
  }, [])
}

export interface Choice {
  score: number
  name: string
  /** Absent past the letters that are free. */
  key?: string
  meaning?: string
}

const LETTERS = "abcdefghijklmno"

/** A shipped question is stored in English. The user's own lines stay as they are. */
function inOurWords({ chinese }: Queue["items"][number], text: string): string {
  const lines = new Map(language() === "zh" ? Object.entries(chinese ?? {}) : [])
  return text.replace(/.+/g, (line) => lines.get(line) ?? line)
}

function choicesOf(item: Queue["items"][number]): Choice[] {
  const { levels, written } = item
  if (!levels) return [1, 0].map((score) => ({ score, name: answer(score), key: score ? "y" : "n" }))
  return levels
    .toSorted((one, other) => other - one)
    .map((score, at) => ({
      score,
      name: answer(score, levels),
      key: LETTERS[at],
      meaning: inOurWords(item, written?.levels?.[score] ?? ""),
    }))
}

interface Given {
  score: number
  note: string
}

interface Props {
  item: Queue["items"][number]
  by: string
  agreement: Queue["agreement"]
  /** The next one is on its way, so no key may act on this one. */
  isLeaving: boolean
  next(): void
  skip(): void
}

export function Item({ item, by, agreement, isLeaving, next, skip }: Props): ReactNode {
  const { run: id, evaluation, question, text, levels } = item
  const [note, setNote] = useState("")
  const [step, setStep] = useState<number>()
  // Only what the server has stored is shown as the answer.
  const [told, setTold] = useState<Labelled & Given>()
  const run = useRun({ id, evaluation })
  const promotion = usePromotion({ id, evaluation })
  const label = useMutation({
    // In turn, as leaving the note by a click on an answer saves twice.
    scope: { id: "label" },
    mutationFn: ({ score, note }: Given) =>
      request<Labelled>("api/labels", {
        body: { run: id, evaluation, question, score, by, note: note.trim() || undefined },
      }),
    onSuccess: (labelled, given) => setTold({ ...labelled, ...given }),
  })
  const saving = useRef<Promise<boolean>>(undefined)
  const save = (score: number): void => {
    saving.current = label.mutateAsync({ score, note }).then(
      () => true,
      () => false,
    )
  }

  const asked = inOurWords(item, item.written?.text ?? text)
  const choices = choicesOf(item)
  const isClosed = isLeaving || !run.data
  // The server reads the stored answer, to tell a run that must be repeated from one that must not.
  const canPromote = !isLeaving && !label.isPending && told !== undefined
  /** Waits for a save that is under way, so that its failure is seen. */
  const onward = async (): Promise<void> => {
    if (told && (label.isError || (await saving.current))) next()
    else if (!told && !label.isPending) skip()
  }
  useKeys({
    // Once the judge's answer shows, a stray key must not change the person's. A click still can.
    ...(!isClosed &&
      !label.isPending &&
      !told &&
      Object.fromEntries(choices.map(({ key, score }) => [key, () => save(score)]))),
    ...(!isLeaving && !label.isPending && { [told ? "enter" : "s"]: onward }),
    ...(canPromote && { p: () => promotion.mutate() }),
  })
  const saved = told?.score
  const onwardButton = useRef<HTMLButtonElement>(null)
  useEffect(() => {
    if (saved !== undefined) onwardButton.current?.focus()
  }, [saved])

  return (
    <div className="with-side fills reviewing" data-run={id}>
      <aside className="stack">
        <Card title={question} className="question">
          <div className="asked">
            <LongText text={asked} />
          </div>
          <div className={levels ? "choices levels" : "choices"}>
            {choices.map(({ key, score, name, meaning }) => (
              <button
                key={score}
                type="button"
                className="button"
                disabled={isClosed}
                aria-pressed={saved === score}
                onClick={() => save(score)}
              >
                <b>{name}</b>
                {levels && <span>{meaning}</span>}
                {key && <kbd aria-hidden>{key.toUpperCase()}</kbd>}
              </button>
            ))}
          </div>
          <input
            aria-label={w.note}
            placeholder={w.note}
            value={note}
            onBlur={() => told && note !== told.note && save(label.isPending ? label.variables.score : told.score)}
            onChange={(event) => setNote(event.target.value)}
            onKeyDown={({ key, nativeEvent, currentTarget }) =>
              ["Enter", "Escape"].includes(key) && !nativeEvent.isComposing && currentTarget.blur()
            }
          />
          {label.error && (
            <Notice tone="bad" alert>
              <b>{w.notSaved}</b>
              {label.error.message}
            </Notice>
          )}
          {told ? (
            <JudgeSaid judge={told.judge} score={told.score} levels={levels} onStep={setStep} />
          ) : (
            <p className="line note">
              <EyeOff aria-hidden />
              {w.hidden}
            </p>
          )}
          <div className="inline spread">
            <PromoteButton promotion={promotion} disabled={!canPromote}>
              <kbd aria-hidden>P</kbd>
            </PromoteButton>
            <button
              ref={onwardButton}
              type="button"
              className={told ? "button primary" : "button"}
              onClick={() => isLeaving || onward()}
            >
              {told ? w.next : w.skip}
              <kbd aria-hidden>{told ? "Enter" : "S"}</kbd>
            </button>
          </div>
          <PromotionResult promotion={promotion} />
        </Card>
        <Agreement questions={told?.agreement ?? agreement} />
      </aside>
      <div className="card">
        <Loaded query={run}>{(run) => <Conversation run={run} current={step} />}</Loaded>
      </div>
    </div>
  )
}

interface SaidProps extends Pick<Labelled, "judge"> {
  score?: number
  levels?: number[]
  onStep(number: number): void
}

function JudgeSaid({ judge, score, levels, onStep }: SaidProps): ReactNode {
  const agrees = judge.score === score
  return (
    <Notice tone={judge.score === undefined ? "none" : agrees ? "good" : "warn"} alert>
      <b>{judge.score === undefined ? w.silent : (agrees ? w.agrees : w.differs)(answer(judge.score, levels))}</b>
      <LongText text={sayOf(judge, judge.reason ?? "")} />
      <p className="inline note">
        {judge.model}
        {[...new Set(judge.steps)].map((number) => (
          <button key={number} type="button" className="button" onClick={() => onStep(number)}>
            {common.step(number)}
          </button>
        ))}
      </p>
    </Notice>
  )
}
