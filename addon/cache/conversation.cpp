#include "cache/conversation.h"

#include "cache/history.h"
#include "core/path.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

Chat with_turn(Chat chat, TurnOutcome outcome) {
  chat = extended(std::move(chat), outcome.added);
  chat.header = outcome.added.header;
  chat.window = outcome.added.window;
  if (outcome.reply && outcome.continues_reply) {
    Message& last = chat.messages.back();
    last.reasoning += outcome.reply->reasoning;
    last.content += outcome.reply->content;
    last.tool_calls = std::move(outcome.reply->tool_calls);
  } else if (outcome.reply) {
    chat.messages.push_back(std::move(*outcome.reply));
  }
  if (outcome.compacts_tools) compact_tools(chat);
  return chat;
}

}  // namespace

void Conversation::refresh() {
  FileStamp stamp = stamp_of(path_);
  if (stamp_ == stamp) return;
  SavedConversation saved = read_conversation(path_, identity_);
  // If the file was only touched or copied back, the unsaved turns in memory are kept.
  if (saved.content != content_) chat_ = std::move(saved.chat);
  content_ = saved.content;
  saved_tokens_ = std::make_shared<const Tokens>(std::move(saved.tokens));
  stamp_ = std::move(stamp);
}

void Conversation::add(TurnOutcome outcome) {
  chat_ = with_turn(std::move(chat_), std::move(outcome));
}

void Conversation::rewind(size_t count) {
  if (count > chat_.messages.size()) {
    throw Error(ErrorCode::invalid_argument,
                "Expected at most " + std::to_string(chat_.messages.size()) +
                    ", the number of messages, for count but received " + std::to_string(count) +
                    ".");
  }
  chat_.messages.resize(count);
  // Turns that had slid out of the context come back if the view would have no earlier turn left.
  const auto is_turn = [](const Message& message) { return !is_system(message); };
  const size_t left = std::ranges::count_if(chat_.messages, is_turn);
  if (chat_.window.skipped + 2 > left) chat_.window = {};
  if (count == 0) chat_.header.reset();
}

Conversation::Save Conversation::write(TurnOutcome outcome, Snapshot snapshot) const {
  Chat chat = with_turn(chat_, std::move(outcome));
  const ContentId content = write_conversation(path_, content_, chat, identity_, snapshot);
  return {std::move(chat), content, std::move(snapshot.tokens)};
}

// The stamp is not taken here, as another writer may have come since. The next turn reads the file.
void Conversation::adopt(Save save) {
  chat_ = std::move(save.chat);
  content_ = save.content;
  saved_tokens_ = std::make_shared<const Tokens>(std::move(save.tokens));
  stamp_.reset();
}

fs::path conversation_path(const std::string& cache_key) {
  std::error_code failure;
  const fs::path absolute = fs::absolute(path_of(cache_key), failure);
  const fs::path resolved = fs::weakly_canonical(absolute, failure);
  return failure ? absolute.lexically_normal() : resolved;
}

}  // namespace thinkcap
