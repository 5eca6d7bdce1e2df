// Embedding and reranking over HTTP, beside llama-server, on MiniLM in Q8_0.
const path = require('node:path')
const { availableParallelism } = require('node:os')
const { nativeTool } = require('../scripts/lib/build')
const { temporaryFolder } = require('../scripts/lib/folders')
const { run } = require('../scripts/lib/shell')
const { ensureMiniLms } = require('../scripts/models/catalog')
const { compare, interleave, table, timed } = require('./lib/figures')
const { ourServer } = require('./lib/server')
const { llamaServer } = require('./lib/upstream')

/**
 * @param {number} count
 * @param {number} sentences Of about 12 tokens, in each text.
 * @param {number} round
 */
const textsOf = (count, sentences, round) =>
  Array.from({ length: count }, (_, index) =>
    `Note ${index} of round ${round} says that the weather was fine. `.repeat(sentences)
  )

module.exports = async function embeddings() {
  table('Texts per second, beside llama-server')
  for (const [kind, source] of Object.entries(await ensureMiniLms())) {
    const file = path.join(temporaryFolder(), `${kind}.gguf`)
    run(nativeTool('quantize'), [source, file, 'Q8_0'])
    const flags = `${kind === 'embedder' ? '--embeddings' : '--reranking'} -np 16 -c 8192 -t ${availableParallelism()}`
    const servers = [
      await ourServer([`--${kind}`, file]),
      await llamaServer(['-m', file, ...flags.split(' ')])
    ]
    for (const [count = 0, sentences = 0] of [
      [128, 1],
      [16, 20]
    ]) {
      const measures = servers.map((server) => async (/** @type {number} */ round) => {
        const texts = textsOf(count, sentences, round)
        const send = () =>
          kind === 'embedder'
            ? server.post('embeddings', { input: texts, encoding_format: 'base64' })
            : server.post('rerank', { query: 'How was the weather?', documents: texts })
        return (1000 * count) / (await timed(send))
      })
      compare(
        `The ${kind}, ${count} texts of ${12 * sentences} tokens`,
        await interleave(9, ...measures),
        '1.0 or more'
      )
    }
    for (const server of servers) server.stop()
  }
}
