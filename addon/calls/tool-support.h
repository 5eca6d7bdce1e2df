#pragma once

#include <optional>
#include <string>
#include <vector>

#include "calls/as-text.h"
#include "calls/copied/format.h"
#include "calls/described.h"
#include "calls/format.h"
#include "core/vocab.h"

namespace thinkcap {

// How a model calls tools. No format is trusted until a sample call has passed its grammar and
// come back from its parser unchanged. It borrows the template and the reply's format.
class ToolSupport {
 public:
  ToolSupport(const Vocab& vocab, const JinjaTemplate& jinja, const ReplyFormat& format);

  // Whether the model can be shown tools at all; and whether its calls can be held and read too.
  [[nodiscard]] bool has_place_for_tools() const {
    return described_ || jinja_->supports("tools") || jinja_->supports("tool_calls");
  }
  [[nodiscard]] bool works() const { return !sample_text_.empty(); }

  // Throws UNSUPPORTED unless it works, and INVALID_GRAMMAR for a bad schema.
  [[nodiscard]] CallFormat format_for(const std::vector<Tool>& tools, bool parallel) const;

  // A past call, for a template that does not render it.
  [[nodiscard]] std::string text_of(const ToolCall& call) const;

  // The sample call as the model would write it, and so all of a call's markup.
  [[nodiscard]] const std::string& sample_text() const { return sample_text_; }

  // Where the call begins in which `text` breaks off. The text's size if there is none.
  [[nodiscard]] size_t start_of_cut_call(const std::string& text, const std::vector<Tool>& tools,
                                         const Vocab& vocab) const;

  // Null unless the template tells the model how to call, and leaves the rendering to us.
  [[nodiscard]] const DescribedCalls* described() const {
    return described_ ? &*described_ : nullptr;
  }

 private:
  [[nodiscard]] CallFormat unchecked_format(const std::vector<Tool>& tools, bool parallel) const;
  [[nodiscard]] std::string reply_with(const std::vector<ToolCall>& calls) const;
  std::optional<CopiedCalls> copy_tagged_calls(const Vocab& vocab);
  bool makes_round_trip(const Vocab& vocab);

  const JinjaTemplate* jinja_;
  const ReplyFormat* format_;
  std::optional<DescribedCalls> described_;
  std::optional<CopiedCalls> copied_;
  std::optional<TaggedCall> python_tags_;  // For LFM2, whose template renders no calls.
  std::string sample_text_;
};

}  // namespace thinkcap
