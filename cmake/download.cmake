# cmake -DURL=… -DFILE=… [-DPROGRESS=SHOW_PROGRESS] -P download.cmake
# Unlike Node's fetch, CMake follows the user's proxy settings.
file(DOWNLOAD "${URL}" "${FILE}" ${PROGRESS} INACTIVITY_TIMEOUT 300 STATUS status)
list(GET status 0 code)
if(NOT code EQUAL 0)
  list(GET status 1 reason)
  message(FATAL_ERROR "Cannot download ${URL}: ${reason}")
endif()
