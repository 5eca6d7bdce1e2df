#include "schema/value-reader.h"

#include <array>
#include <cctype>

#include "core/limits.h"
#include "json.h"

namespace thinkcap {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kWords = {
    {{"true", "true"},
     {"false", "false"},
     {"null", "null"},
     {"True", "true"},
     {"False", "false"},
     {"None", "null"}}};

bool is_one_of(char byte, std::string_view bytes) { return contains(bytes, {&byte, 1}); }

bool is_letter_or_digit(char byte) { return std::isalnum(static_cast<uint8_t>(byte)) != 0; }

void add_escaped(char byte, std::string& json) {
  if (byte != '"' && byte != '\\' && static_cast<uint8_t>(byte) >= ' ') {
    json += byte;
    return;
  }
  const std::string quoted = common_json::make(std::string{byte}).dump();
  json.append(quoted, 1, quoted.size() - 2);
}

class Reader {
 public:
  Reader(Cursor& cursor, const Notation& notation, std::string& json)
      : cursor_(cursor), notation_(notation), json_(json) {}

  void value(int depth) {
    if (depth > limits::kJsonDepth) throw Mismatch();
    cursor_.skip_space();
    if (is_at_string()) return string();
    if (cursor_.is_at("[")) return list("]", [&] { value(depth + 1); });
    if (cursor_.is_at("{")) return list("}", [&] { member(depth + 1); });
    for (const auto& [word, meaning] : kWords) {
      if (!cursor_.skip(word)) continue;
      json_ += meaning;
      return;
    }
    if (!is_one_of(cursor_.peek(), "-0123456789")) throw Mismatch();
    json_ += cursor_.take_while([](char byte) { return is_one_of(byte, "+-.0123456789eE"); });
  }

 private:
  [[nodiscard]] bool is_delimited() const { return notation_.kind == Notation::Kind::delimited; }

  [[nodiscard]] bool is_at_string() const {
    return is_delimited() ? cursor_.is_at(notation_.delimiter) : is_one_of(cursor_.peek(), "\"'");
  }

  template <typename Read>
  void list(std::string_view close, const Read& read_one) {
    json_ += cursor_.take();
    cursor_.skip_space();
    for (bool is_first = true; !cursor_.skip(close); is_first = false) {
      if (!is_first) cursor_.expect(",");
      if (!is_first) json_ += ',';
      read_one();
      cursor_.skip_space();
    }
    json_ += close;
  }

  void member(int depth) {
    cursor_.skip_space();
    is_at_string() ? string() : bare_key();
    cursor_.skip_space();
    cursor_.expect(":");
    json_ += ':';
    value(depth);
  }

  // It ends at the first colon that a value follows.
  void bare_key() {
    json_ += '"';
    while (cursor_.peek() != ':' || !is_one_of(cursor_.peek(1), "<{[-0123456789tfnTFN \n")) {
      add_escaped(cursor_.take()[0], json_);
    }
    json_ += '"';
  }

  void string() {
    if (is_delimited()) {
      cursor_.expect(notation_.delimiter);
      read_raw_string(cursor_, "", notation_.delimiter, json_);
      return cursor_.expect(notation_.delimiter);
    }
    const char quote = cursor_.take()[0];
    json_ += '"';
    while (cursor_.peek() != quote || is_at_apostrophe()) {
      cursor_.peek() == '\\' ? escape() : add_escaped(cursor_.take()[0], json_);
    }
    cursor_.take();
    json_ += '"';
  }

  // As in 'it's', where a template has not escaped it.
  [[nodiscard]] bool is_at_apostrophe() const {
    return cursor_.peek() == '\'' &&
           is_letter_or_digit(cursor_.peek(cursor_.peek(1) == ' ' ? 2 : 1));
  }

  void escape() {
    const char letter = cursor_.peek(1);
    if (letter == 'u' || is_one_of(letter, "\"\\/bfnrt")) {
      json_ += cursor_.take(letter == 'u' ? 6 : 2);
    } else if (letter == 'x') {
      const std::string_view digits = cursor_.take(4).substr(2);
      json_.append("\\u00").append(digits);
    } else if (letter == '\'') {
      json_ += cursor_.take(2)[1];
    } else {
      add_escaped(cursor_.take()[0], json_);  // Python keeps a backslash that escapes nothing.
    }
  }

  Cursor& cursor_;
  const Notation& notation_;
  std::string& json_;
};

}  // namespace

void read_value(Cursor& cursor, const Notation& notation, std::string& json) {
  Reader(cursor, notation, json).value(0);
}

void read_raw_string(Cursor& cursor, std::string_view padding, std::string_view end,
                     std::string& json) {
  const std::string padded_end = std::string(padding).append(end);
  json += '"';
  while (!cursor.is_at(padded_end) && !cursor.is_at(end)) add_escaped(cursor.take()[0], json);
  json += '"';
}

std::string without_whitespace(std::string_view json) {
  std::string compact;
  bool in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '"') in_string = !in_string;
    if (in_string || !is_space(json[i])) compact += json[i];
    if (in_string && json[i] == '\\') compact += json.at(++i);
  }
  return compact;
}

}  // namespace thinkcap
