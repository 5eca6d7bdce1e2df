#include "llama/system-version.h"

#ifndef _WIN32
#include <sys/utsname.h>
#endif

namespace thinkcap {

std::string system_version() {
#ifdef _WIN32
  return "Windows";
#else
  utsname names{};
  uname(&names);
  return std::string(names.sysname) + ' ' + names.release + ' ' + names.machine;
#endif
}

}  // namespace thinkcap
