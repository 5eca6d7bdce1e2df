#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

namespace thinkcap {

// Replaces the file with the parts, end to end, so that a crash or a power cut at any moment leaves
// either the old file or the new. Creates missing folders. Throws std::runtime_error.
//
// `check` is called just before the old file goes, and may throw to keep it. No other call of this
// function, in any process, replaces the file between the two.
void write_durably(
    const std::filesystem::path& path, const std::vector<std::span<const uint8_t>>& parts,
    const std::function<void()>& check = [] {});

// Removes the temporary file that a killed writer of this path has left, if any.
void remove_abandoned_write(const std::filesystem::path& path);

}  // namespace thinkcap
