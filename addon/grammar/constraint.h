#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "grammar/grammar.h"

namespace thinkcap {

// The grammar that constrains a reply after its reasoning.
struct Constraint {
  enum class Kind : uint8_t {
    answer,         // The grammar shapes the whole answer.
    required_call,  // The answer is a tool call.
    optional_call,  // The grammar takes over if the model begins a call.
  };

  Kind kind;
  Grammar grammar;
  std::string lead;  // Template text between the reasoning and where the grammar begins.
  // For optional calls: the grammar's first words. In formats that address each message, a call is
  // instead known by the recipient in its header, and the grammar begins with the header.
  std::vector<std::string> triggers;
  bool triggers_are_recipients = false;
  bool single_call = false;
  bool has_begun = false;  // The grammar has read the beginning of a call from the prompt.
  std::shared_ptr<const Constraint> calls_instead;  // For an answer, in a run that has tools too.
  // With those: a model that would begin in plain words is answering, and may no longer call.
  bool takes_words_for_answer = false;
};

}  // namespace thinkcap
