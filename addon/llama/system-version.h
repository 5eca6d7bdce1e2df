#pragma once

#include <string>

namespace thinkcap {

// The kernel and the kind of machine, such as "Darwin 24.1.0 iPhone16,2". It has no host's name.
std::string system_version();

}  // namespace thinkcap
