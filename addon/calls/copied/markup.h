#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/cursor.h"
#include "schema/gbnf.h"

namespace thinkcap {

// A piece of the text that a template writes around a sample call, made to fit any call. The
// sample's name stands for any name, its id for any id, and a number for any number. Whitespace
// between tags is free.
class Markup {
 public:
  // A `loose` end takes any whitespace after the markup. After an `exact` one, whitespace belongs
  // to the value that follows.
  enum class End : uint8_t { loose, exact };
  using NameReader = std::function<bool(Cursor&)>;

  Markup() = default;
  explicit Markup(std::string_view text, End end = End::loose);

  // `name` is the grammar of the name, if the markup has one.
  [[nodiscard]] std::string grammar(Gbnf& gbnf, const std::string& name = "") const;

  // Moves the cursor only if the markup is there.
  bool skip(Cursor& cursor, const NameReader& skip_name = {}) const;
  void expect(Cursor& cursor, const NameReader& skip_name = {}) const;
  [[nodiscard]] bool is_at(Cursor cursor) const { return skip(cursor); }

  bool operator==(const Markup&) const = default;

 private:
  enum class Kind : uint8_t { text, gap, name, id, number };

  struct Part {
    Kind kind;
    std::string text;

    bool operator==(const Part&) const = default;
  };

  void add(Kind kind, std::string_view text = "");

  std::vector<Part> parts_;
};

}  // namespace thinkcap
