#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <vector>

namespace thinkcap {

// Replaces the file's content with `parts`, joined end to end. A crash or a power cut at any moment
// leaves either the old file or the new file. Creates missing folders. Throws std::runtime_error.
//
// `check` is called just before the old file is replaced, and may throw to keep the old file.
// Between the check and the replacement, no other call of `write_durably`, in any process, can
// replace the file.
void write_durably(
    const std::filesystem::path& path, const std::vector<std::span<const uint8_t>>& parts,
    const std::function<void()>& check = [] {});

// Removes the temporary file that a killed writer of this path has left, if any.
void remove_abandoned_write(const std::filesystem::path& path);

}  // namespace thinkcap
