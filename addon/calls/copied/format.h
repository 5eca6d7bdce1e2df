#pragma once

#include <vector>

#include "calls/copied/layout.h"

namespace thinkcap {

// A format of calls whose grammar and parser we make from the template's own markup. It serves for
// all arguments that are not JSON, which llama.cpp does not hold to their schema, and where
// llama.cpp's analysis goes wrong.
class CopiedCalls {
 public:
  // `sample` has the words that begin a call of the sample tool. Its parser, if it has one, gets
  // the text that is no call.
  CopiedCalls(std::vector<CallLayout> layouts, CallFormat sample);

  [[nodiscard]] CallFormat format_for(const std::vector<Tool>& tools, bool parallel) const;

 private:
  std::shared_ptr<const std::vector<CallLayout>> layouts_;
  CallFormat sample_;
};

}  // namespace thinkcap
