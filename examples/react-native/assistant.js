// The app's logic, apart from its screen. `show` gets each change to what the screen shows.
const { connect } = require('thinkcap/worklet')

function startAssistant(stream, appState, show) {
  const model = connect(stream)
  let response

  const onDownload = ({ done, total }) =>
    show({ status: `Downloading: ${Math.round((100 * done) / total)}%` })
  const loaded = model.load({ onDownload })
  const fail = (error) => show({ status: error.message })
  loaded.then(() => show({ status: 'Ready' }), fail)

  // iOS takes the GPU from an app in the background, so the model stops as soon as it is 'inactive'.
  const subscription = appState.addEventListener('change', (state) =>
    loaded.then(() => (state === 'active' ? model.resume() : model.suspend())).catch(fail)
  )

  async function reply(question) {
    let [thought, answer] = ['', '']
    show({ status: 'Thinking', thought, answer })
    response = await model.run(question, { generationParams: { reasoning_budget: { max: 256 } } })
    for await (const event of response.events()) {
      if (event.type === 'reasoning') thought += event.text
      if (event.type === 'text') answer += event.text
      show({ status: answer ? 'Answering' : 'Thinking', thought, answer })
    }
    show({ status: 'Ready' })
  }

  return {
    ask: (question) => loaded.then(() => reply(question)).catch(fail),
    answerNow: () => response?.finishReasoning(),
    async stop() {
      subscription.remove()
      await model.unload()
    }
  }
}

module.exports = { startAssistant }
