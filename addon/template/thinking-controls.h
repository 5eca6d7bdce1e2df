#pragma once

#include <string>
#include <vector>

#include "core/prompt-style.h"

namespace thinkcap {

class JinjaTemplate;

// The variables by which a template is told whether to think, and how hard. llama.cpp sets
// `enable_thinking`; the others are found by trying them.
class ThinkingControls {
 public:
  ThinkingControls() = default;
  explicit ThinkingControls(const JinjaTemplate& jinja);

  // Whether the template renders another prompt when thinking is off.
  [[nodiscard]] bool has_switch() const { return has_switch_; }

  // False for a template such as Granite 3.3's, whose model thinks only if it is told to.
  [[nodiscard]] bool is_on_by_default() const { return on_.empty(); }

  [[nodiscard]] TemplateVariables variables_for(const PromptStyle& style) const;

 private:
  void find_switch(const JinjaTemplate& jinja);
  void find_efforts(const JinjaTemplate& jinja);
  [[nodiscard]] std::string nearest_effort(const std::string& wanted) const;

  bool has_switch_ = false;
  TemplateVariables on_;
  TemplateVariables off_;
  std::vector<std::string> efforts_;  // Lowest first. An empty one is the template's default.
};

}  // namespace thinkcap
