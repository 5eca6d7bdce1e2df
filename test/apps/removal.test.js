// Removing a downloaded model: only the one that is named, and all of it.
const test = require('brittle')
const fs = require('node:fs')
const path = require('node:path')
const { list, remove } = require('../../dist/lib/hub')
const { fails } = require('../helpers')

function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.writeFileSync(file, content)
}

function link(file, target) {
  fs.mkdirSync(path.dirname(file), { recursive: true })
  fs.symlinkSync(path.relative(path.dirname(file), target), file)
}

// Lays a file out as `hf download` does. With `shared`, its content is in the cache's own blobs/.
function download(cacheDir, repo, file, shared) {
  const folder = path.join(cacheDir, repo)
  const blob = path.join(folder, 'blobs', `etag-${file}`)
  shared ? link(blob, shared) : write(blob, file)
  link(path.join(folder, 'snapshots', 'c0ffee', file), blob)
}

const namesIn = async (cacheDir) => (await list({ cacheDir })).map(({ name }) => name.split(':')[2])

test('a quantization never removes a variant of the model', async (t) => {
  const cacheDir = await t.tmp()
  const variants = ['Big-4B-Q4_K_M-imat.gguf', 'Big-4B-UD-Q4_K_M.gguf', 'Big-4B-v2.Q4_K_M.gguf']
  for (const file of variants) {
    for (const each of ['Big-4B-Q4_K_M.gguf', file]) {
      download(cacheDir, 'models--o--Big-4B-GGUF', each)
    }
    await remove('hf:o/Big-4B-GGUF:Q4_K_M', { cacheDir })
    const again = remove('hf:o/Big-4B-GGUF:Q4_K_M', { cacheDir })
    await fails(t, again, 'INVALID_ARGUMENT', new RegExp(`Name one of: .*${file}`))
    t.alike(await namesIn(cacheDir), [file])
    await remove(`hf:o/Big-4B-GGUF:${file}`, { cacheDir })
  }
  download(cacheDir, 'models--o--r', 'm-UD-Q4_K_M.gguf')
  await fails(t, remove('hf:o/r:Q4_K_M', { cacheDir }), 'INVALID_ARGUMENT')
  await remove('hf:o/r:ud-q4_k_m', { cacheDir })
  t.alike(await namesIn(cacheDir), [])
})

test('a model that lacks a shard is listed, and can be removed', async (t) => {
  const cacheDir = await t.tmp()
  for (const numbers of [
    [1, 2],
    [2, 3]
  ]) {
    for (const n of numbers) download(cacheDir, 'models--o--r', `m-Q8_0-0000${n}-of-00003.gguf`)
    const [{ name, paths }] = await list({ cacheDir })
    t.is(paths.length, 2)
    t.alike(await remove(numbers[0] === 1 ? 'hf:o/r:Q8_0' : name, { cacheDir }), paths)
    t.alike(fs.readdirSync(path.join(cacheDir, 'models--o--r', 'blobs')), [])
  }
})

test('content in the shared blobs goes with the last repository that uses it', async (t) => {
  const cacheDir = await t.tmp()
  const shared = path.join(cacheDir, 'blobs', 'ab', 'abcd')
  for (const file of [shared, `${shared}.refs`]) write(file, 'weights')
  for (const repo of ['models--o--r', 'models--o--copy']) download(cacheDir, repo, 'm.gguf', shared)
  await remove('hf:o/r', { cacheDir })
  t.alike(fs.readdirSync(path.join(cacheDir, 'models--o--r', 'blobs')), [])
  t.alike(await namesIn(cacheDir), ['m.gguf'])
  await remove('hf:o/copy', { cacheDir })
  t.alike(fs.readdirSync(path.dirname(shared)), [])
})

test("a user's own file that is linked into the cache stays", async (t) => {
  const [cacheDir, own] = [await t.tmp(), path.join(await t.tmp(), 'mine.gguf')]
  write(own, 'weights')
  download(cacheDir, 'models--o--r', 'a.gguf', own)
  link(path.join(cacheDir, 'models--o--r', 'snapshots', 'c0ffee', 'b.gguf'), own)
  for (const file of ['a.gguf', 'b.gguf']) await remove(`hf:o/r:${file}`, { cacheDir })
  t.alike([await namesIn(cacheDir), fs.existsSync(own)], [[], true])
})

test('content stays while another file of the repository has it', async (t) => {
  const cacheDir = await t.tmp()
  const folder = path.join(cacheDir, 'models--o--r')
  download(cacheDir, 'models--o--r', 'a-Q8_0.gguf')
  link(
    path.join(folder, 'snapshots/c0ffee/b-Q4_0.gguf'),
    path.join(folder, 'blobs/etag-a-Q8_0.gguf')
  )
  await remove('hf:o/r:a-Q8_0.gguf', { cacheDir })
  t.is(fs.readFileSync((await list({ cacheDir }))[0].paths[0], 'utf8'), 'a-Q8_0.gguf')
})
