// Where each fuzzer starts. An input's first byte picks among its modes.
const { flac, mp3, tone, wav } = require('../fixtures/sounds')

const messages = [
  { role: 'user', content: 'Hi', images: [{ text: 'See', data: 'AAAA' }] },
  {
    role: 'assistant',
    content: 'é',
    reasoning_content: 'Hm',
    tool_calls: [{ id: 'a', name: 'f', arguments: '{"x":1}' }]
  },
  { role: 'tool', content: '1', tool_call_id: 'a' },
  { role: 'assistant', content: 'Yes' }
]
const tools = [{ name: 'f', description: '', parameters: '{}', enforced: '{}' }]
const chat = JSON.stringify({ messages, tools })

module.exports = {
  conversation: [`a${chat}\nid\n1234\nstate\n\x01\0\0\0\nstate`, '\0THINKCAP\x01\0\0\0'],
  splitter: [
    '\0<think>\nHm\n</think>\n\nYes STOP<tool_call>',
    '\x02<|channel|>analysis<|message|>é<|end|><|start|>assistant<|channel|>final<|message|>Yes',
    '\x03<|START_THINKING|>Hm<|END_THINKING|><|START_RESPONSE|>Yes<|END_RESPONSE|>'
  ],
  grammar: [
    'aroot ::= item{2,5} ("x" | [^a-z\\u00e9])* .?\nitem ::= "(" root ")" | [0-9]+ # A note\n',
    'aroot ::= <[10]> !<|eos|> ("a"? "b"{3,}){0,4}'
  ],
  training: [`~${chat}`, 'a\uFEFFPlain text.\nMore.'],
  sound: [wav(tone(0.125)), flac(tone(0.125)), mp3().subarray(0, 4000)].map((file) =>
    Buffer.concat([Buffer.from('b'), file])
  ),
  photo: [
    '\x01\r\n\x1a\n\0\0\0\x16eXIfMM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0',
    '\0Exif\0\0'
  ]
}
