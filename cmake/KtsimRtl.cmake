# Seats RTL in the model's mesh. docs/rtl-in-the-model.md has the manual.
#
# ktsim_add_rtl(<executable> TOP <module> SOURCES <file>...
#               NODES <x,y> [<NAME=VALUE>...] [<x,y> [<NAME=VALUE>...]]...
#               [PARAMETERS <NAME=VALUE>...] [INCLUDE_DIRS <directory>...] [XPM]
#               [VERILATOR_ARGS <flag>...] [OPT <compiler flag>...])
#
# A unit's coordinates are parameters, so the module is Verilated once for each node, with <X> and
# <Y> in a value replaced. A further call with the same name adds another module to the executable.

function(ktsim_rtl_executable name)
  # Verilator's runtime and its output are not ours to mend.
  add_library(${name}_verilated STATIC)
  set_target_properties(${name}_verilated PROPERTIES SYSTEM ON)
  target_compile_options(${name}_verilated PRIVATE -w -fno-sanitize=all)
  target_compile_definitions(${name}_verilated PRIVATE VL_USER_FINISH VL_USER_STOP VL_USER_FATAL)

  set(main ${CMAKE_CURRENT_BINARY_DIR}/${name}_main.cpp)
  file(GENERATE OUTPUT ${main} CONTENT "#include \"testbench/cli/seat_main.h\"
#include \"testbench/cosim/seated_verilated.h\"
$<TARGET_PROPERTY:${name},KTSIM_RTL_INCLUDES>
int main(int argc, char** argv) {
  return ktsim::rtl_main(argc, argv, {$<TARGET_PROPERTY:${name},KTSIM_RTL_NODES>});
}
")
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE ${name}_verilated ktsim::seats)
endfunction()

function(ktsim_add_rtl name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "XPM" "TOP"
                        "SOURCES;NODES;PARAMETERS;INCLUDE_DIRS;VERILATOR_ARGS;OPT")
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

  if(NOT TARGET ${name}_verilated)
    ktsim_rtl_executable(${name})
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
      INCLUDE_DIRS ${arg_INCLUDE_DIRS}
      VERILATOR_ARGS --no-timing ${parameters} ${arg_VERILATOR_ARGS}
      OPT_FAST ${arg_OPT} OPT_SLOW -O0 OPT_GLOBAL -O1)
    set_property(TARGET ${name} APPEND_STRING PROPERTY KTSIM_RTL_INCLUDES
                 "#include \"${class}.h\"\n")
    set_property(TARGET ${name} APPEND_STRING PROPERTY KTSIM_RTL_NODES
                 "ktsim::verilated_at<${class}>(${x}, ${y}), ")
  endforeach()
endfunction()
