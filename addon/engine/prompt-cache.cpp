#include "engine/prompt-cache.h"

#include "core/path.h"

namespace thinkcap {
namespace {

// A shorter preamble is not stored: evaluating it takes about as long as reading its file would.
constexpr size_t kShortestPreamble = 16;

}  // namespace

std::unique_ptr<PromptCache> PromptCache::open(const std::string& path, std::string identity,
                                               DecodeThread& decoder, const SessionHost& host) {
  if (path.empty()) return nullptr;
  constexpr uint64_t kMegabyte = 1 << 20;
  const uint64_t limit = (is_desktop(kThisPlatform) ? 2048 : 512) * kMegabyte;
  try {
    return std::make_unique<PromptCache>(PreambleFolder(path_of(path), std::move(identity), limit),
                                         decoder, host);
  } catch (const std::filesystem::filesystem_error& cause) {
    throw Error(LoadFailure::not_found, "Cannot make the folder " + path +
                                            " for promptCacheDir: " + cause.code().message() + ".");
  }
}

void PromptCache::attach(Job& job, Tokens preamble) {
  // The preamble's last token is left out, because it may merge with the user's first letters. The
  // prompt's last token is left out too, because a run needs at least one token to evaluate.
  if (!preamble.empty()) preamble.pop_back();
  preamble.resize(common_prefix(preamble, job.sequence().first(job.sequence().size() - 1)));
  preamble.erase(std::ranges::find_if(preamble, is_image_token), preamble.end());
  if (preamble.size() < kShortestPreamble) return;

  const std::string& scope = job.scope().name;
  Job::Preamble hooks{.length = preamble.size(),
                      .store = [this, scope](Slot& slot) { store(scope, slot); }};
  if (folder_.has(scope, preamble)) {
    hooks.fetch = [this, scope, preamble, run = job.id()] {
      disk_.post([=, this] { decoder_->restore(run, folder_.read(scope, preamble)); });
    };
  }
  job.set_preamble(std::move(hooks));
}

// Stores the preamble that `slot` holds. A failure only makes the next start slower, so it is
// logged and does not fail the run.
void PromptCache::store(const std::string& scope, Slot& slot) {
  const auto or_report = [this](const auto& action) {
    try {
      action();
    } catch (const std::exception& cause) {
      log_(LogLevel::error, "A prompt was not stored in promptCacheDir: " +
                                std::string(Error::from(cause, ErrorCode::cache_failed).what()));
    }
  };
  or_report([&] {
    auto [record, state] = slot.set_aside();
    if (state.empty()) return;
    // Restoring a state rearranges a sliding window's cells, which changes the rounding. So this
    // run also goes on from the restored state. A seed then gives the same reply whether the
    // preamble was evaluated or read from its file.
    slot.take_back(record, state);
    Snapshot snapshot{.tokens = record.tokens(), .state = std::move(state)};
    disk_.post([=, this, snapshot = std::move(snapshot)] {
      or_report([&] { folder_.write(scope, snapshot); });
    });
  });
}

}  // namespace thinkcap
