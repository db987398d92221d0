cmake_minimum_required(VERSION 3.25)
project(ktsim VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A bit-exact, timed model of the KohakuTPU accelerator")

option(KTSIM_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KTSIM_PYTHON "Build the Python package, if what it needs is there" ${PROJECT_IS_TOP_LEVEL})
option(KTSIM_INSTALL "Make the rules that install and package ktsim" ${PROJECT_IS_TOP_LEVEL})
option(KTSIM_WERROR "Treat warnings as errors" OFF)
option(KTSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Toolchain)
include(Dependencies)
include(Fst)
include(KtsimRtl)

file(GLOB command_sources CONFIGURE_DEPENDS testbench/cli/*.cpp)
file(GLOB c_sources CONFIGURE_DEPENDS testbench/capi/*.cpp)
file(GLOB python_sources CONFIGURE_DEPENDS testbench/python/*.cpp)

function(ktsim_library name directory)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  list(REMOVE_ITEM sources ${c_sources} ${command_sources} ${python_sources})
  add_library(ktsim_${name} STATIC ${sources})
  add_library(ktsim::${name} ALIAS ktsim_${name})
  target_include_directories(ktsim_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(ktsim_${name} PUBLIC cxx_std_20)
endfunction()

ktsim_library(isa isa)
target_link_libraries(ktsim_isa PUBLIC fmt::fmt $<BUILD_INTERFACE:ktsim_highway>)
target_link_libraries(ktsim_isa PRIVATE Threads::Threads)

ktsim_library(models sc_models)
target_link_libraries(ktsim_models PUBLIC ktsim::isa ${KTSIM_SYSTEMC})

ktsim_library(testbench testbench)
target_link_libraries(ktsim_testbench PUBLIC ktsim::models nlohmann_json::nlohmann_json)
target_link_libraries(ktsim_testbench PRIVATE ${KTSIM_ZLIB} $<BUILD_INTERFACE:Boost::headers>)
# SystemC's library refers to sc_main even in a program that never starts a kernel.
target_link_options(ktsim_testbench INTERFACE "$<$<PLATFORM_ID:Linux>:LINKER:--undefined=sc_main>")
if(TARGET ktsim_fst)
  target_link_libraries(ktsim_testbench PRIVATE ktsim_fst)
endif()

# libktsim.so, the C interface. Its version is the ABI's.
add_library(ktsim_c SHARED ${c_sources})
add_library(ktsim::c ALIAS ktsim_c)
set_target_properties(ktsim_c PROPERTIES OUTPUT_NAME ktsim SOVERSION 1)
target_include_directories(ktsim_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/testbench/capi>)
target_link_libraries(ktsim_c PRIVATE ktsim::testbench)
target_link_options(ktsim_c PRIVATE
  "$<$<PLATFORM_ID:Linux>:LINKER:--version-script=${PROJECT_SOURCE_DIR}/testbench/capi/exports.map>")

# The generator names only those fields of an instruction that matter to it.
file(GLOB generator_sources CONFIGURE_DEPENDS testbench/gen/*.cpp)
set_source_files_properties(${generator_sources} PROPERTIES COMPILE_OPTIONS
  "-Wno-missing-field-initializers;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>")

# Each file of the HTML trace becomes a string literal. An edit of one configures the build again.
file(GLOB page_files CONFIGURE_DEPENDS testbench/timeline/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(page_file IN LISTS page_files)
  cmake_path(GET page_file FILENAME page_name)
  file(READ ${page_file} page_text)
  file(CONFIGURE OUTPUT embedded/${page_name}.inc CONTENT "R\"page(@page_text@)page\"\n" @ONLY)
endforeach()
set_source_files_properties(testbench/timeline/html_page.cpp
                            PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR})

# The fuzzers are steered by the code that reads input. Anywhere else that would only slow tests.
if(KTSIM_FUZZ)
  file(GLOB reader_sources CONFIGURE_DEPENDS
       isa/machine/*.cpp isa/mesh/*.cpp isa/ptx/*.cpp isa/ptx/instructions/*.cpp isa/rv32/*.cpp
       testbench/assembly/*.cpp testbench/compare/*.cpp
       testbench/firmware/*.cpp testbench/input/*.cpp testbench/io/*.cpp testbench/ptx/*.cpp
       testbench/server/*.cpp testbench/stages/stage_*.cpp testbench/sweep/*.cpp)
  set_property(SOURCE ${reader_sources} APPEND PROPERTY COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  # What flits reach only counts its branches, which costs little.
  file(GLOB unit_sources CONFIGURE_DEPENDS isa/agent/*.cpp isa/cluster/*.cpp isa/vector/*.cpp
       testbench/fast/*.cpp testbench/hazards/*.cpp)
  set_property(SOURCE ${unit_sources} APPEND PROPERTY COMPILE_OPTIONS
               -fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
endif()

# AddressSanitizer brings a heap of its own.
if(KTSIM_SANITIZE)
  list(FILTER command_sources EXCLUDE REGEX "/heap\\.cpp$")
endif()

# What `ktsim run` needs, which the programs that seat foreign units share with the command.
set(run_sources arguments exit_status interrupts progress run_command trace_arguments)
list(TRANSFORM run_sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/testbench/cli/\\0.cpp")
add_library(ktsim_run_command STATIC ${run_sources})
target_link_libraries(ktsim_run_command PUBLIC ktsim::testbench)

set(seat_sources ${PROJECT_SOURCE_DIR}/testbench/cli/seat_main.cpp)
add_library(ktsim_seats STATIC ${seat_sources})
add_library(ktsim::seats ALIAS ktsim_seats)
target_link_libraries(ktsim_seats PUBLIC ktsim::testbench
                                  PRIVATE ktsim_run_command $<BUILD_INTERFACE:CLI11::CLI11>)

list(REMOVE_ITEM command_sources ${run_sources} ${seat_sources})
add_executable(ktsim ${command_sources})
add_executable(ktsim::ktsim ALIAS ktsim)
target_compile_definitions(ktsim PRIVATE KTSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(ktsim PRIVATE ktsim_run_command CLI11::CLI11)
# Less to map and to relocate at start-up.
target_link_options(ktsim PRIVATE "$<$<PLATFORM_ID:Linux>:LINKER:--as-needed,--gc-sections,-O1>")

include(Python)

if(KTSIM_BUILD_TESTS OR KTSIM_INSTALL)
  enable_language(C)
  add_subdirectory(firmware/driver)
endif()
if(KTSIM_INSTALL)
  include(Install)
endif()
if(KTSIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples/cosim)
  add_subdirectory(examples/embedding)
  add_subdirectory(tests)
endif()
