# A part is a few folders that are compiled as one translation unit, so that their headers are read
# and their templates made once. The file-local names within a part must therefore differ.

add_library(ktsim_headers INTERFACE)
target_include_directories(ktsim_headers INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(ktsim_headers SYSTEM INTERFACE ${KTSIM_BOOST_DIR} ${KTSIM_RAPIDJSON_DIR})
target_link_libraries(ktsim_headers INTERFACE fmt::fmt hwy::hwy nlohmann_json::nlohmann_json
                      CLI11::CLI11 ZLIB::ZLIB ${KTSIM_SYSTEMC})

# ktsim_part(<target> <name> <level> <folder>...)
#
# Adds the object library ktsim_<name>_part to a target. A release build compiles it with the option
# <level>, such as -O2.
function(ktsim_part target name level)
  set(part ktsim_${name}_part)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$")
  add_library(${part} OBJECT EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${part} PROPERTIES UNITY_BUILD ${KTSIM_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${part} PRIVATE ktsim_headers)
  target_compile_options(${part} PRIVATE $<$<CONFIG:Release>:${level}>)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${part}>)
endfunction()

function(ktsim_library name)
  add_library(ktsim_${name} STATIC)
  add_library(ktsim::${name} ALIAS ktsim_${name})
  set_target_properties(ktsim_${name} PROPERTIES EXPORT_NAME ${name} LINKER_LANGUAGE CXX)
  target_include_directories(ktsim_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(ktsim_${name} PUBLIC cxx_std_20)
endfunction()
