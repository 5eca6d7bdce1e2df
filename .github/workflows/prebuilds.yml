# Builds every platform's binaries, tests what a runner can run, and packs one tarball.
name: Prebuilds

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # `test` is the command that tests what the runner can run.
        include:
          - target: linux-x64
            runner: ubuntu-24.04
            container: node:20-bookworm
            test: npm test -- --slow --gpu --install --old-runtimes
          - target: linux-arm64
            runner: ubuntu-24.04
            container: node:20-bookworm
            test: npm test -- --only --arm --phone
          - target: win32-x64
            runner: ubuntu-24.04
            container: node:20-bookworm
            test: npm run test:windows
          - { target: android-arm64, runner: ubuntu-24.04, flags: --vulkan }
          - { target: android-x64, runner: ubuntu-24.04 }
          - { target: darwin-arm64, runner: macos-15, test: npm test }
          - { target: darwin-x64, runner: macos-15 }
          - { target: ios-arm64, runner: macos-15 }
          - { target: ios-arm64-simulator, runner: macos-15 }
          - { target: ios-x64-simulator, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    # The scripts install their cross-compilers from Debian 12's packages.
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v4
        with:
          node-version: 20

      - name: Install Linux tools
        if: matrix.container
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          apt-get update
          apt-get install -y ccache
      - name: Install micromamba, for the tools from conda-forge
        uses: mamba-org/setup-micromamba@v2

      # An app has one libc++_shared.so, which is React Native's.
      - name: Install React Native's version of the NDK
        if: startsWith(matrix.target, 'android')
        env:
          NDK: 27.1.12297006
        run: |
          "$ANDROID_HOME/cmdline-tools/latest/bin/sdkmanager" "ndk;$NDK"
          echo "ANDROID_NDK_HOME=$ANDROID_HOME/ndk/$NDK" >> "$GITHUB_ENV"

      - name: Install macOS tools
        if: runner.os == 'macOS'
        run: brew install ccache

      - name: Test
        if: matrix.test
        run: ${{ matrix.test }}
      # After the tests, whose local build would replace it.
      - run: npm run prebuild -- ${{ matrix.flags }} ${{ matrix.target }}
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: prebuilds/${{ matrix.target }}

  # The released Windows binaries come from Clang. An install from a git URL builds with MSVC.
  msvc:
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm run build

  pack:
    needs: build
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v8
        with:
          path: prebuilds
      - run: npm run release
      - uses: actions/upload-artifact@v7
        with:
          name: tarball
          path: thinkcap-*.tgz
