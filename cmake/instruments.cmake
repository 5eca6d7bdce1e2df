# Sanitizers and fuzzing. They cover our own code, and of llama.cpp only what they need to.

set(THINKCAP_SANITIZE "" CACHE STRING "What to pass to -fsanitize=")
if(NOT THINKCAP_SANITIZE)
  return()
endif()

set(flags -fsanitize=${THINKCAP_SANITIZE} -fno-sanitize-recover=all -g1 -O1)
target_compile_options(thinkcap-engine PUBLIC ${flags})
target_compile_definitions(thinkcap-engine PUBLIC _GLIBCXX_ASSERTIONS)
target_link_options(thinkcap-engine PUBLIC -fsanitize=${THINKCAP_SANITIZE})

if(THINKCAP_SANITIZE STREQUAL "thread")
  # It must see ggml's barriers, or it takes every kernel for a race.
  target_compile_options(ggml-cpu PRIVATE ${flags})
  # And the guards of the static tables that every model shares.
  # TSan keeps the stack of every allocation, and this library's recursion would make millions.
  target_compile_options(llama-chat PRIVATE ${flags}
    $<$<CXX_COMPILER_ID:GNU>:--param=tsan-instrument-func-entry-exit=0>
    $<$<NOT:$<CXX_COMPILER_ID:GNU>>:-fno-sanitize-thread-func-entry-exit>)
  set_source_files_properties("${THINKCAP_LLAMA_DIR}/src/unicode.cpp" TARGET_DIRECTORY llama
    PROPERTIES COMPILE_OPTIONS "${flags}")
elseif(THINKCAP_SANITIZE MATCHES "fuzzer")
  # The parser of grammars, which we patch.
  set_source_files_properties("${THINKCAP_LLAMA_DIR}/src/llama-grammar.cpp" TARGET_DIRECTORY llama
    PROPERTIES COMPILE_OPTIONS "${flags}")
  add_subdirectory(test/fuzz)
else()
  set_property(SOURCE ${kernel_sources} TARGET_DIRECTORY ggml-cpu APPEND PROPERTY
    COMPILE_OPTIONS ${flags})
endif()
