#include "cache/conversation.h"

#include <algorithm>

#include "cache/history.h"
#include "core/path.h"

namespace thinkcap {
namespace {

namespace fs = std::filesystem;

Chat with_turn(Chat chat, TurnOutcome outcome) {
  chat = extended(std::move(chat), outcome.added);
  chat.header = outcome.added.header;
  chat.window = outcome.added.window;
  if (outcome.reply && outcome.begun) {
    const auto& [reasoning, answer, call] = *outcome.begun;
    Message& last = chat.messages.back();
    last.tool_calls = std::move(outcome.reply->tool_calls);
    last.reasoning = reasoning + outcome.reply->reasoning;
    last.content = answer + (last.tool_calls.empty() ? call : "") + outcome.reply->content;
  } else if (outcome.reply) {
    chat.messages.push_back(std::move(*outcome.reply));
  }
  if (outcome.compacts_tools) compact_tools(chat);
  return chat;
}

Chat first_messages(Chat chat, size_t count) {
  chat.messages.resize(count);
  // Turns that had slid out of the context come back if the view would have no earlier turn left.
  const auto is_turn = [](const Message& message) { return !is_system(message); };
  const size_t left = std::ranges::count_if(chat.messages, is_turn);
  if (chat.window.skipped + 2 > left) chat.window = {};
  if (count == 0) chat.header.reset();
  return chat;
}

// A later turn may have replaced the system message, or continued a reply.
bool begins_with(const Chat& chat, const Chat& start) {
  const auto is_same = [](const Message& a, const Message& b) {
    return a.role == b.role && (is_system(a) || b.content.starts_with(a.content));
  };
  return std::ranges::mismatch(start.messages, chat.messages, is_same).in1 == start.messages.end();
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

void Conversation::rewind(int count) {
  const auto size = std::ssize(chat_.messages);
  if (count > size || count < -size) {
    throw Error(ErrorCode::invalid_argument,
                "Expected at most " + std::to_string(size) +
                    ", the number of messages, for count but received " + std::to_string(count) +
                    ".");
  }
  Chat chat = first_messages(chat_, count < 0 ? size + count : count);
  if (content_ && !begins_with(chat, read_conversation(path_, identity_).chat)) {
    // Without the KV state, from which the removed text could be read.
    const ContentId content = write_conversation(path_, content_, chat, identity_, {});
    return adopt({std::move(chat), content, {}});
  }
  chat_ = std::move(chat);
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
