# Language level, warnings, sanitizers and the compiler cache, for every target of the project.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The static libraries go into shared ones too. Hidden symbols keep their code as fast as an
# executable's.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_C_VISIBILITY_PRESET hidden)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

# A contracted multiply-add rounds once instead of twice, so results would depend on the host.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 takes `"text" + std::string` for an overlapping copy (its bug 105329).
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
  # It also loses stores, as tests/toolchain/ipa_modref.cpp shows. 13.1 to 16.2 pass that test.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-ipa-modref>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  # GCC clears and copies a record of some hundred bytes with `rep`, which is slow to start.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-mstringop-strategy=libcall>)
endif()
# The generator and the tests name only those fields of an instruction that matter to them, and GCC
# takes a vector in such an aggregate for uninitialised. In a part's one translation unit, it takes
# each file for a header.
add_compile_options(-Wno-missing-field-initializers
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-maybe-uninitialized;-Wno-subobject-linkage>")
if(KTSIM_WERROR)
  add_compile_options(-Werror)
endif()

if(KTSIM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  # libFuzzer comes with clang.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    set(KTSIM_FUZZ ON)
  endif()
endif()

# Settled once: a cache that is installed later would change every command, and compile all again.
find_program(KTSIM_CCACHE ccache)
if(NOT KTSIM_CCACHE)
  set(KTSIM_CCACHE OFF CACHE FILEPATH "The compiler cache" FORCE)
elseif(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${KTSIM_CCACHE})
endif()
