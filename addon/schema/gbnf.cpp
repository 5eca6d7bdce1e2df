#include "schema/gbnf.h"

#include <array>
#include <cstdio>
#include <stdexcept>

namespace thinkcap {
namespace {

constexpr size_t kLargestGrammar = 32'000'000;  // Bytes.

std::string escaped(Symbol character) {
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), character < 0x100 ? "\\x%02x" : "\\U%08x", character);
  return text.data();
}

}  // namespace

std::string Gbnf::rule(const std::string& body) {
  const auto [known, is_new] = by_body_.try_emplace(body);
  if (is_new) define(known->second = new_name(), body);
  return known->second;
}

std::string Gbnf::new_name() { return "v" + std::to_string(names_++); }

void Gbnf::define(const std::string& name, const std::string& body) {
  // Without the brackets, llama.cpp would look for an empty alternative on the next line.
  text_.append(name).append(" ::= (").append(body).append(")\n");
  if (text_.size() > kLargestGrammar) throw std::length_error("the grammar is too large");
}

std::string Gbnf::rule_for(const void* writer, const void* subject,
                           std::function<std::string()> body) {
  const auto [known, is_new] = by_subject_.try_emplace({writer, subject});
  if (is_new) unwritten_.emplace_back(known->second = new_name(), std::move(body));
  return known->second;
}

std::string Gbnf::members(const std::vector<Member>& members, const std::string& separator) {
  std::array<std::string, 4> lists;
  for (const auto& [occurrence, body] : members) {
    lists.at(static_cast<size_t>(occurrence)) += " " + rule(body);
  }
  std::string name = std::string(kMembersRule) + new_name();
  std::string parts = rule(separator);
  for (const std::string& list : lists) parts += " | " + (list.empty() ? literal("") : list);
  text_.append(name).append(" ::= ").append(parts).append("\n");
  return name;
}

std::string Gbnf::gap() { return rule(R"(| " " | "\n"{1,2} [ \t]{0,20})"); }

std::string Gbnf::nothing() { return rule(R"([^\x00-\U0010ffff])"); }

std::string Gbnf::finish() {
  for (; !unwritten_.empty(); unwritten_.pop_front()) {
    define(unwritten_.front().first, unwritten_.front().second());
  }
  return std::move(text_);
}

std::string Gbnf::literal(std::string_view text) {
  std::string body = "\"";
  for (const char byte : text) {
    const bool is_special = byte == '"' || byte == '\\' || static_cast<uint8_t>(byte) < ' ';
    body += is_special ? escaped(byte) : std::string(1, byte);
  }
  return body + "\"";
}

std::string Gbnf::any_of(const CharacterSet& characters) {
  std::string body = "[";
  for (const auto& [first, last] : characters) body += escaped(first) + "-" + escaped(last);
  return body + "]";
}

std::string Gbnf::choice(const std::vector<std::string>& bodies) {
  std::string body = "(";
  for (const std::string& each : bodies) body += (&each == bodies.data() ? "" : " | ") + each;
  return body + ")";
}

}  // namespace thinkcap
