#include "calls/copied/tagged-reader.h"

#include <algorithm>
#include <optional>

#include "core/limits.h"
#include "core/utf8.h"
#include "schema/value-reader.h"
#include "schema/value-rules.h"

namespace thinkcap {
namespace {

using Node = Schema::Node;
using EndTest = std::function<bool(Cursor)>;

// One way to read what comes next, and add it to the JSON.
using Reading = std::function<void(Cursor&, std::string& json)>;

class Reader {
 public:
  Reader(const ArgumentTags& tags, const Schema& schema) : tags_(tags), schema_(schema) {}

  void arguments(Cursor& cursor, const EndTest& is_at_end, std::string& json) const {
    std::vector<Reading> readings;
    for (const Node* leaf : schema_.leaves_of(schema_.root())) {
      if (allows_other_than_string(*leaf)) readings.push_back(as_object(*leaf, is_at_end, 0));
    }
    first_that_fits(readings, schema_.root(), cursor, json);
  }

 private:
  // Only the last reading streams, as the others may yet be given up.
  void first_that_fits(const std::vector<Reading>& readings, const Node& node, Cursor& cursor,
                       std::string& json) const {
    std::optional<std::pair<Cursor, std::string>> unfit;
    const size_t size = json.size();
    for (const Reading& read : readings) {
      Cursor ahead = cursor;
      std::string value;
      try {
        if (&read == &readings.back()) return read(cursor, json);
        read(ahead, value);
      } catch (const Mismatch&) {
        continue;
      }
      const bool does_fit = fits(schema_, node, to_valid_utf8(value));
      if (does_fit || !unfit) unfit = {ahead, std::move(value)};
      if (does_fit) break;
    }
    if (!unfit) throw Mismatch();
    cursor = unfit->first;
    json.replace(size, std::string::npos, unfit->second);
  }

  [[nodiscard]] Reading as_object(const Node& object, const EndTest& is_at_end, int depth) const {
    return [this, &object, is_at_end, depth](Cursor& cursor, std::string& json) {
      json += '{';
      for (size_t count = 0; has_member(cursor, count, is_at_end); ++count) {
        const std::string name = key(cursor, object);
        const Node* property = property_of(object, name);
        if (property == nullptr) throw Mismatch();
        json += (count > 0 ? "," : "") + Node::make(name).dump_safe() + ":";
        value(cursor, *property, depth + 1, json);
      }
      json += '}';
    };
  }

  [[nodiscard]] Reading as_array(const Node& array, const EndTest& is_at_end, int depth) const {
    return [this, &array, is_at_end, depth](Cursor& cursor, std::string& json) {
      json += '[';
      for (size_t count = 0; has_member(cursor, count, is_at_end); ++count) {
        cursor.expect(ArgumentTags::kItemKey);
        const Node* item = item_of(array, count);
        if (item == nullptr) throw Mismatch();
        if (count > 0) json += ',';
        value(cursor, *item, depth + 1, json);
      }
      json += ']';
    };
  }

  // If so, it reads up to the member's key.
  bool has_member(Cursor& cursor, size_t count, const EndTest& is_at_end) const {
    if (is_at_end(cursor)) return false;
    if (count > 0) tags_.separator.expect(cursor);
    tags_.key_start.expect(cursor);
    return true;
  }

  [[nodiscard]] std::string key(Cursor& cursor, const Node& object) const {
    for (const Property& each : properties_of(object)) {
      const bool looks_ended = contains(each.name, {&tags_.key_end, 1});
      if (looks_ended && cursor.is_at(each.name + tags_.key_end)) {
        return std::string(cursor.take(each.name.size()));
      }
    }
    return std::string(cursor.take_while([&](char byte) { return byte != tags_.key_end; }));
  }

  // From the end of the key to that of the member.
  void value(Cursor& cursor, const Node& node, int depth, std::string& json) const {
    if (depth > limits::kJsonDepth) throw Mismatch();
    if (!tags_.has_bare_strings()) {
      tags_.before_string.expect(cursor);
      return read_value(cursor, tags_.notation, json);
    }
    const bool may_be_string = tags_.before_string.is_at(cursor);
    const auto other = std::ranges::find_if(
        tags_.before_other, [&](const Markup& markup) { return markup.is_at(cursor); });
    const bool may_be_other = other != tags_.before_other.end();
    (may_be_other ? *other : tags_.before_string).expect(cursor);

    const Schema::Nodes leaves = schema_.leaves_of(node);
    std::vector<Reading> readings;
    if (may_be_other) readings = other_than_string(leaves, depth);
    if (may_be_string &&
        std::ranges::any_of(leaves, [](auto* leaf) { return allows_string(*leaf); })) {
      readings.emplace_back([this](Cursor& at, std::string& out) { bare_string(at, out); });
    }
    first_that_fits(readings, node, cursor, json);
    cursor.skip(tags_.padding);
    cursor.expect(tags_.value_end);
    tags_.after_value.expect(cursor, [this](Cursor& at) {
      at.take_while([this](char byte) { return byte != tags_.key_end; });
      return true;
    });
  }

  [[nodiscard]] std::vector<Reading> other_than_string(const Schema::Nodes& leaves,
                                                       int depth) const {
    const EndTest is_at_end = [this](Cursor at) { return is_at_value_end(at); };
    std::vector<Reading> readings;
    bool has_literal = false;
    for (const Node* leaf : leaves) {
      if (tags_.nests && has_type(*leaf, "array")) {
        readings.push_back(as_array(*leaf, is_at_end, depth));
      } else if (tags_.nests && has_type(*leaf, "object")) {
        readings.push_back(as_object(*leaf, is_at_end, depth));
      } else {
        has_literal = has_literal || allows_other_than_string(*leaf);
      }
    }
    if (has_literal)
      readings.emplace_back([this](Cursor& at, std::string& out) { literal(at, out); });
    return readings;
  }

  void literal(Cursor& cursor, std::string& json) const {
    // Quotes and spaces would be part of a bare string.
    if (cursor.peek() == '"' || cursor.peek() == '\'' || is_space(cursor.peek())) throw Mismatch();
    read_value(cursor, tags_.notation, json);
    if (!is_at_value_end(cursor)) throw Mismatch();
  }

  void bare_string(Cursor& cursor, std::string& json) const {
    if (!tags_.has_cdata || !cursor.skip(ArgumentTags::kCdataStart)) {
      return read_raw_string(cursor, tags_.padding, tags_.value_end, json);
    }
    read_raw_string(cursor, "", ArgumentTags::kCdataEnd, json);
    cursor.expect(ArgumentTags::kCdataEnd);
  }

  [[nodiscard]] bool is_at_value_end(Cursor cursor) const {
    cursor.skip(tags_.padding);
    return cursor.is_at(tags_.value_end);
  }

  const ArgumentTags& tags_;
  const Schema& schema_;
};

}  // namespace

void read_tagged_arguments(Cursor& cursor, const ArgumentTags& tags, const Schema& schema,
                           const std::function<bool(Cursor)>& is_at_end, std::string& json) {
  Reader(tags, schema).arguments(cursor, is_at_end, json);
}

}  // namespace thinkcap
