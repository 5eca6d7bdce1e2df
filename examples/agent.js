// An agent loop: think briefly, call tools, answer. It runs on Node and on Bare.
//
//   node examples/agent.js MODEL.gguf
const Llm = require('thinkcap')

const [file] = (globalThis.Bare ?? process).argv.slice(2)

const tools = [
  {
    type: 'function',
    name: 'get_weather',
    description: 'Get the weather in a city',
    parameters: {
      type: 'object',
      properties: { city: { enum: ['Oslo', 'Lima'] } },
      required: ['city']
    }
  }
]

// Made-up data stands in for a real service.
const actions = {
  get_weather: ({ city }) => `It is ${city === 'Oslo' ? 'snowing' : 'sunny'} in ${city}.`
}

async function main() {
  const model = new Llm({
    files: { model: file },
    config: {
      reasoning_budget: 24,
      predict: 128,
      temp: 0,
      // SmolLM2's own template has no tools. With a model whose template has, leave this out.
      chat_template: `${__dirname}/templates/tools.jinja`
    }
  })
  await model.load()

  const history = [...tools, { role: 'user', content: 'What is the weather in Oslo?' }]
  // A model this small must be told to begin with a call, and in the end to stop calling.
  for (const tool_choice of ['required', 'auto', 'auto', 'none']) {
    const response = await model.run(history, { generationParams: { tool_choice } })
    const { text, toolCalls, message } = await response.result()
    history.push(message)
    if (toolCalls.length === 0) {
      console.log(`answer: ${text}`)
      break
    }
    for (const call of toolCalls) {
      const content = call.error?.message ?? actions[call.name](call.arguments)
      console.log(`call: ${call.name} ${JSON.stringify(call.arguments)}\nresult: ${content}`)
      history.push({ role: 'tool', tool_call_id: call.id, content })
    }
  }
  await model.unload()
}

main()
