#pragma once

#include <cstddef>

// The limits that only native code can check. docs/api.md states them with all the others.
namespace thinkcap::limits {

// lib/core/limits.ts has these too, and a test checks that the two agree.
inline constexpr size_t kPromptLength = 4'000'000;
inline constexpr size_t kImageBytes = 50'000'000;
inline constexpr size_t kImagePixels = 64'000'000;
inline constexpr size_t kPhotoPixels = 256'000'000;
inline constexpr size_t kSoundSeconds = 1'800;
inline constexpr size_t kSourceLength = 1'000'000;
inline constexpr int kJsonDepth = 64;

// The most work on a grammar for one token. A step takes up to 60 bytes.
inline constexpr size_t kGrammarSteps = 500'000;

// The most operators in one tag of a chat template. Each takes up to 1 kB of stack, and a thread on
// iOS has 512 kB.
inline constexpr int kTemplateOperators = 300;

}  // namespace thinkcap::limits
