#pragma once

#include <string>

namespace thinkcap {

// The option is Jinja, "chatml", or the path of a file of Jinja. Throws INVALID_ARGUMENT.
std::string template_source(const std::string& option);

}  // namespace thinkcap
