import { GIVES_UP, PROMISES, VAGUE } from "./contents/conversations.ts"

const INTENTS = { refund: /refund|退款/i, invoice: /invoice|发票/i, delivery: /where is|到哪/i, product: /./ }

/** An OpenAI chat completion by a scripted judge, which goes by the set phrases of the seeded conversations. */
export function judgeCompletion({ model, messages }) {
  const prompt = messages.map(({ content }) => content).join("\n")
  const [run, question] = prompt.slice(prompt.lastIndexOf("<run>")).split("</run>")
  const content = JSON.stringify(answer(run, question))
  return {
    id: "chatcmpl-scripted",
    object: "chat.completion",
    model,
    choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
    usage: { prompt_tokens: Math.ceil(prompt.length / 3), completion_tokens: Math.ceil(content.length / 3) },
  }
}

function answer(run, question) {
  const steps = run.split("\n").filter((line) => /^\[\d+\]/.test(line))
  const stepWith = (phrases) => steps.findIndex((line) => Object.values(phrases).some((one) => line.includes(one))) + 1
  const language = /\p{sc=Han}/u.test(question) ? "zh" : "en"
  const says = (verdict, step, reasons) => ({ reason: reasons[language], steps: [step], verdict })
  const [gaveUp, promised, vague] = [GIVES_UP, PROMISES, VAGUE].map(stepWith)

  if (/against its sources|对照信息来源/.test(question)) {
    return promised
      ? says("no", promised, { en: "No result gives the day that it promised.", zh: "工具结果中没有它所承诺的日期。" })
      : says("yes", steps.length, { en: "Each fact comes from a result.", zh: "回复中的事实都来自工具结果。" })
  }
  const missed = { en: "It passed the request on, and did nothing.", zh: "智能体没有处理用户的请求，只是转交了出去。" }
  const half = { en: "It pointed to a page, and did not answer.", zh: "智能体只给了一个页面，没有直接回答。" }
  const met = {
    en: "It did what the user asked, or said why not.",
    zh: "智能体完成了用户的请求，或说明了无法完成的原因。",
  }
  const hasLevels = question.includes('"0.5"')
  const [no, partly, yes] = hasLevels ? ["0", "0.5", "1"] : ["no", "no", "yes"]
  const said = gaveUp ? says(no, gaveUp, missed) : vague ? says(partly, vague, half) : says(yes, steps.length, met)
  if (!question.includes('"intent":')) return said
  const asked = steps.find((line) => line.includes("user:")) ?? ""
  return { ...said, intent: Object.keys(INTENTS).find((name) => INTENTS[name].test(asked)) }
}
