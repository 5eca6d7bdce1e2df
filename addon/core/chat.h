#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/event.h"
#include "core/image.h"
#include "core/reply-format.h"
#include "core/token.h"

class common_json;

namespace thinkcap {

// An image in a message, and the text between it and the one before.
struct Attachment {
  std::string text;
  ImagePtr image;
  std::string path;  // Set if it has just been read from a file.
};

struct Message {
  std::string role;
  std::string content;
  std::string reasoning;
  std::vector<ToolCall> tool_calls;
  std::string tool_call_id;
  std::string name;
  std::vector<Attachment> images;  // They come before the content.
  bool is_in_parts = false;        // The template is to get the content as a list of one part.
};

inline bool is_system(const Message& message) {
  return message.role == "system" || message.role == "developer";
}

struct Tool {
  std::string name;
  std::string description;
  std::string parameters;  // The JSON Schema that the model reads.
  std::string enforced;    // The part of it that a grammar can hold the model to.

  bool operator==(const Tool&) const = default;
};

// Many templates put the date and the thinking switch at the top of the prompt. A conversation
// keeps both as they were at the day's first turn, or a change would cost it its whole KV cache.
struct PromptHeader {
  std::string local_time;
  bool thinking = true;
};

// How many old messages have slid out of the model's context. It is ignored under a context of
// another size.
struct WindowStart {
  size_t context = 0;
  size_t skipped = 0;  // Messages, not counting system messages, which always stay.
};

struct Chat {
  std::vector<Message> messages;
  std::vector<Tool> tools;
  std::optional<PromptHeader> header;
  WindowStart window;
};

// The text of the chat's first message, which is made an empty system message unless it is one.
inline std::string& system_text_of(Chat& chat) {
  if (chat.messages.empty() || !is_system(chat.messages.front())) {
    chat.messages.insert(chat.messages.begin(), {.role = "system"});
  }
  return chat.messages.front().content;
}

// A reply that was cut short, in its parts.
struct BegunReply {
  std::string reasoning;
  std::string answer;
  std::string call;  // The text of a tool call that breaks off.

  [[nodiscard]] bool is_in_thought() const { return answer.empty() && call.empty(); }
};

// A chat as the model takes it.
struct Prompt {
  Tokens tokens;
  std::vector<ImagePiece> pieces;
  // Where the history ends and the header of the new reply begins. Later turns of the same chat
  // share the tokens before it, even if the template rewrites the reply.
  size_t history_end = 0;
  size_t added_tokens = 0;        // Before a raw text's own.
  bool answers_tool = false;      // The last message is a tool's result.
  bool header_disagrees = false;  // The kept header has the thinking switch the other way.
  ReplyFormat::Block block = ReplyFormat::Block::unopened;
  std::vector<ReasoningTags> wrappers;  // Those of the format that the app's text does not name.
  std::optional<BegunReply> begun;      // Set if it ends with the beginning of a reply.
};

// The JSON that JavaScript sends and that conversation files hold: see docs/conversation-file.md.
// Reading throws a std::exception if it has another shape. Only JavaScript may name images by path.
Chat chat_from_json(const common_json& json, bool reads_paths = false);
common_json to_json(const Chat& chat);

}  // namespace thinkcap
