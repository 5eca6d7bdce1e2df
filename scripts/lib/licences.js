// The text of THIRD-PARTY-LICENSES.md, which goes beside each platform's binaries.
const fs = require('node:fs')
const path = require('node:path')
const { ensureArchive } = require('./archives')
const { ROOT } = require('./shell')
const { SOURCE } = require('./vendor')

/** @param {string} header A library in one file. */
const licenceAtEndOf = (header) =>
  header.slice(header.lastIndexOf('This software is available'), header.lastIndexOf('*/'))

/** The licences of all the code that is compiled in. */
function licences() {
  const files = {
    'llama.cpp and ggml': path.join(SOURCE, 'LICENSE'),
    'JSON for Modern C++': path.join(SOURCE, 'licenses', 'LICENSE-jsonhpp'),
    xxHash: path.join(SOURCE, 'vendor', 'hash', 'xxhash', 'LICENSE'),
    libwebp: path.join(ensureArchive('libwebp'), 'COPYING'),
    'libjpeg-turbo, based in part on the work of the Independent JPEG Group': path.join(
      ensureArchive('libjpeg-turbo'),
      'LICENSE.md'
    ),
    'node-addon-api': path.join(ROOT, 'node_modules', 'node-addon-api', 'LICENSE.md'),
    'node-api-headers': path.join(ROOT, 'node_modules', 'node-api-headers', 'LICENSE')
  }
  const texts = Object.entries(files).map(
    ([name, file]) => `# ${name}\n\n${fs.readFileSync(file, 'utf8')}`
  )
  const khronos = `# Vulkan, SPIR-V and OpenCL headers

Copyright The Khronos Group Inc. Builds with a GPU backend include them under the Apache License 2.0
(https://www.apache.org/licenses/LICENSE-2.0) or, for SPIR-V, the MIT License.
`
  const stb = fs.readFileSync(path.join(SOURCE, 'vendor', 'stb', 'stb_image.h'), 'utf8')
  const stbLicence = `# stb_image\n\n${licenceAtEndOf(stb)}`
  const audio = fs.readFileSync(path.join(SOURCE, 'vendor', 'miniaudio', 'miniaudio.h'), 'utf8')
  const audioLicence = `# miniaudio\n\n${licenceAtEndOf(audio)}`
  return [...texts, stbLicence, audioLicence, khronos].join('\n')
}

module.exports = { licences }
