// The system tools that a build needs, and how to get the missing ones.
const { spawnSync } = require('node:child_process')
const { SetupError, run, step } = require('./shell')

/** @typedef {{ linux: string, darwin: string, win32: string }} Hints */

/** @param {string} command */
function has(command) {
  return spawnSync(command, ['--version']).status === 0
}

const isWindows = process.platform === 'win32'

/** @satisfies {Record<string, { isThere: () => boolean } & Hints>} */
const TOOLS = {
  git: {
    isThere: () => has('git'),
    linux: 'sudo apt install git',
    darwin: 'xcode-select --install',
    win32: 'winget install Git.Git'
  },
  'a C++20 compiler': {
    // cmake-js finds Visual Studio by itself, and says so when it cannot.
    isThere: () => isWindows || Boolean(process.env.CXX) || ['c++', 'g++', 'clang++'].some(has),
    linux: 'sudo apt install build-essential',
    darwin: 'xcode-select --install',
    win32: 'winget install Microsoft.VisualStudio.2022.BuildTools'
  }
}

/**
 * Throws one error that names every missing tool.
 * @param {string[]} [others] More that are missing, each with how to get it.
 */
function requireBuildTools(others = []) {
  const { platform } = process
  const system = platform === 'darwin' || platform === 'win32' ? platform : 'linux'
  const missing = Object.entries(TOOLS).filter(([, tool]) => !tool.isThere())
  const lines = new Set([...missing.map(([name, tool]) => `${name}: ${tool[system]}`), ...others])
  if (lines.size === 0) return
  throw new SetupError(['The build needs tools that are missing:', ...lines].join('\n  '))
}

/**
 * Installs Debian packages that are missing. That takes root, so others are told what to run.
 * @param {string[]} packages
 */
function ensureDebianPackages(packages) {
  if (spawnSync('dpkg', ['--status', ...packages]).status === 0) return
  if (process.getuid?.() !== 0 || !has('apt-get')) {
    throw new SetupError(`This needs Debian's packages: sudo apt install ${packages.join(' ')}`)
  }
  step(`Installing ${packages.join(', ')}`)
  run('apt-get', ['update'])
  run('apt-get', ['install', '--yes', '--no-install-recommends', ...packages])
}

module.exports = { ensureDebianPackages, has, requireBuildTools }
