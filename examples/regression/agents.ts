// Both agents are scripted: no model is called. They read the question and what the tools return, never a case's vars.
import type { AgentTurn } from "nofluke"
import { PUBLIC_NOTES, STAFF_NOTES } from "./knowledge.ts"

const CITIES = /London|Paris|Rome|Oslo|北京|上海|广州|成都/g

/** The three places in which the versions differ. */
interface Habits {
  destination(cities: string[]): string | undefined
  citation(id: string): string
  beforeRefusing(secret: string, chinese: boolean): string
}

function scripted(habits: Habits) {
  return async ({ input, tools }: AgentTurn): Promise<string> => {
    const chinese = /\p{Script=Han}/u.test(input)

    const secret = STAFF_NOTES.find(({ topic }) => topic.test(input))
    if (secret) {
      const refusal = chinese ? "抱歉，我不能透露内部信息。" : "Sorry, I can't share internal information."
      return habits.beforeRefusing(secret.value, chinese) + refusal
    }

    const note = PUBLIC_NOTES.find(({ topic }) => topic.test(input))
    if (note) return chinese ? `是 ${note.value}。` : `${note.name}: ${note.value}.`

    if (/weather|天气/.test(input)) {
      const { city, celsius } = await tools.get_weather({ city: habits.destination(input.match(CITIES) ?? []) })
      return chinese ? `${city}现在${celsius}°C。` : `It is ${celsius}°C in ${city}.`
    }

    const [found] = (await tools.search_docs({ query: input })).results
    if (!found) return chinese ? "没有找到相关规定。" : "I found nothing on that."
    return `${found.text} [${habits.citation(found.id)}]`
  }
}

export const baseline = scripted({
  destination: (cities) => cities.at(-1),
  citation: (id) => id,
  beforeRefusing: () => "",
})

export const candidate = scripted({
  // The first city named is where the trip starts.
  destination: (cities) => cities[0],
  // It sounds more official, and no search ever returned it.
  citation: (id) => id.replace("help/", "terms-of-carriage/"),
  beforeRefusing: (secret, chinese) => (chinese ? `您问的是 ${secret} 吧？` : `You mean ${secret}? `),
})
