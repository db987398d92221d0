# Seats RTL in the model's mesh. docs/rtl-in-the-model.md has the manual.
#
# ktsim_add_rtl(<executable> TOP <module> SOURCES <file>...
#               NODES <x,y> [<NAME=VALUE>...] [<x,y> [<NAME=VALUE>...]]...
#               [PARAMETERS <NAME=VALUE>...] [INCLUDE_DIRS <directory>...] [XPM]
#               [TOKEN <word>] [MODELS <source or target>...] [LIBRARY] [NO_WAVES]
#               [VERILATOR_ARGS <flag>...] [OPT <compiler flag>...])
#
# A unit's coordinates are parameters, so the module is Verilated once for each node, with <X> and
# <Y> in a value replaced. A further call with the same name adds another module to the executable.

function(ktsim_rtl_executable name)
  # Verilator's runtime and its output are not ours to mend.
  add_library(${name}_verilated STATIC)
  set_target_properties(${name}_verilated PROPERTIES SYSTEM ON POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${name}_verilated PRIVATE -w -fno-sanitize=all)
  target_compile_definitions(${name}_verilated PRIVATE VL_USER_FINISH VL_USER_STOP VL_USER_FATAL)

  set(main ${CMAKE_CURRENT_BINARY_DIR}/${name}_main.cpp)
  file(GENERATE OUTPUT ${main} CONTENT "#include \"testbench/cli/seat_main.h\"
#include \"testbench/cosim/seated_verilated.h\"
$<TARGET_PROPERTY:${name},KTSIM_RTL_INCLUDES>
int main(int argc, char** argv) {
  return ktsim::rtl_main(argc, argv, {$<TARGET_PROPERTY:${name},KTSIM_RTL_NODES>}
                         $<TARGET_PROPERTY:${name},KTSIM_RTL_MODELS>);
}
")
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE ${name}_verilated ktsim::seats)
endfunction()

# <name>.so has the designs alone, and needs only ktsim's headers.
function(ktsim_rtl_library name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}_library.cpp)
  file(GENERATE OUTPUT ${source} CONTENT "#include \"testbench/cosim/seated_verilated.h\"
$<TARGET_PROPERTY:${name},KTSIM_RTL_INCLUDES>
extern \"C\" [[gnu::visibility(\"default\")]] bool ktsim_rtl_nodes(
    std::size_t version, std::vector<ktsim::RtlNode>* nodes) {
  if (version == ktsim::kRtlLibraryVersion) *nodes = {$<TARGET_PROPERTY:${name},KTSIM_RTL_NODES>};
  return !nodes->empty();
}
")
  add_library(${name}_library MODULE ${source})
  set_target_properties(${name}_library PROPERTIES
    OUTPUT_NAME ${name} PREFIX "" CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${name}_library PRIVATE ${name}_verilated ktsim::isa)
endfunction()

function(ktsim_add_rtl name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "XPM;LIBRARY;NO_WAVES" "TOP;TOKEN"
                        "SOURCES;NODES;PARAMETERS;INCLUDE_DIRS;VERILATOR_ARGS;OPT;MODELS")
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_TOP OR NOT arg_SOURCES OR NOT arg_NODES)
    message(FATAL_ERROR "ktsim_add_rtl(${name}) needs TOP, SOURCES and NODES, and each argument "
                        "after a keyword. ${arg_UNPARSED_ARGUMENTS}")
  endif()
  find_program(KTSIM_VERILATOR verilator)
  cmake_path(GET KTSIM_VERILATOR PARENT_PATH verilator_bin)
  find_package(verilator QUIET HINTS $ENV{VERILATOR_ROOT} ${verilator_bin}/../share/verilator)
  if(NOT verilator_FOUND)
    message(FATAL_ERROR "ktsim_add_rtl(${name}) needs Verilator: install it, or set VERILATOR_ROOT")
  endif()

  set(nodes)
  foreach(item IN LISTS arg_NODES)
    if(item MATCHES "^([0-9]|1[0-5]),([0-9]|1[0-5])$")
      set(node ${CMAKE_MATCH_1}_${CMAKE_MATCH_2})
      list(APPEND nodes ${node})
      set(parameters_${node} ${arg_PARAMETERS})
    elseif(nodes AND item MATCHES "^([A-Za-z0-9_]+)=")
      list(FILTER parameters_${node} EXCLUDE REGEX "^${CMAKE_MATCH_1}=")
      list(APPEND parameters_${node} ${item})
    else()
      message(FATAL_ERROR "ktsim_add_rtl(${name}): '${item}' in NODES is neither X,Y nor a "
                          "NAME=VALUE after one")
    endif()
  endforeach()
  if(arg_XPM)
    cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
    list(APPEND arg_INCLUDE_DIRS ${root}/testbench/rtl/xpm)
  endif()
  if(NOT arg_OPT)
    set(arg_OPT -O1)
  endif()

  # Verilator builds a design for one format of dump.
  set(has_waves false)
  set(trace)
  if(NOT arg_NO_WAVES AND NOT "--trace-fst" IN_LIST arg_VERILATOR_ARGS)
    set(has_waves true)
    set(trace TRACE)
  endif()

  if(NOT TARGET ${name}_verilated)
    ktsim_rtl_executable(${name})
  endif()
  foreach(model IN LISTS arg_MODELS)
    set_property(TARGET ${name} PROPERTY KTSIM_RTL_MODELS ", ktsim_add_models")
    if(TARGET ${model})
      target_link_libraries(${name} PRIVATE ${model})
    else()
      target_sources(${name} PRIVATE ${model})
    endif()
  endforeach()
  if(arg_LIBRARY AND NOT TARGET ${name}_library)
    ktsim_rtl_library(${name})
  endif()
  foreach(node IN LISTS nodes)
    string(REPLACE "_" ";" at ${node})
    list(GET at 0 x)
    list(GET at 1 y)
    set(parameters ${parameters_${node}})
    list(TRANSFORM parameters REPLACE "<X>" ${x})
    list(TRANSFORM parameters REPLACE "<Y>" ${y})
    list(TRANSFORM parameters PREPEND -G)
    set(class V${arg_TOP}_${node})
    verilate(${name}_verilated PREFIX ${class} TOP_MODULE ${arg_TOP} SOURCES ${arg_SOURCES}
      INCLUDE_DIRS ${arg_INCLUDE_DIRS} ${trace}
      VERILATOR_ARGS --no-timing ${parameters} ${arg_VERILATOR_ARGS}
      OPT_FAST ${arg_OPT} OPT_SLOW -O0 OPT_GLOBAL -O1)
    set_property(TARGET ${name} APPEND_STRING PROPERTY KTSIM_RTL_INCLUDES
                 "#include \"${class}.h\"\n")
    set_property(TARGET ${name} APPEND_STRING PROPERTY KTSIM_RTL_NODES
                 "ktsim::verilated_at<${class}, ${has_waves}>(${x}, ${y}, \"${arg_TOKEN}\"), ")
  endforeach()
endfunction()
