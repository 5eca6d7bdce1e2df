#pragma once

#include <cstddef>

// The limits that only native code can check. docs/api.md states them with all the others.
namespace thinkcap::limits {

// lib/core/limits.ts has these too, and a test holds the two together.
inline constexpr size_t kPromptLength = 4'000'000;
inline constexpr size_t kImageBytes = 50'000'000;
inline constexpr size_t kImagePixels = 64'000'000;
inline constexpr size_t kDatasetBytes = 256'000'000;
inline constexpr size_t kSourceLength = 1'000'000;
inline constexpr int kJsonDepth = 64;

// Of work on a grammar for one token. A step takes up to 60 bytes.
inline constexpr size_t kGrammarSteps = 500'000;

// In one tag of a chat template. Each takes up to 1 kB of a stack, which on iOS has 512.
inline constexpr int kTemplateOperators = 300;

}  // namespace thinkcap::limits
