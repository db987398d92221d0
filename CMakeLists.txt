cmake_minimum_required(VERSION 3.25)
project(ktsim VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "A bit-exact, timed model of the KohakuTPU accelerator")

option(KTSIM_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KTSIM_PYTHON "Build the Python package, if what it needs is there" ${PROJECT_IS_TOP_LEVEL})
option(KTSIM_INSTALL "Make the rules that install and package ktsim" ${PROJECT_IS_TOP_LEVEL})
option(KTSIM_UNITY "Compile the files of each part as one" ON)
option(KTSIM_WERROR "Treat warnings as errors" OFF)
option(KTSIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Toolchain)
include(Dependencies)
include(Parts)
include(KtsimRtl)

# Only what a replay spends its time in is worth the compiler's effort.
ktsim_library(numerics)
ktsim_part(ktsim_numerics numerics -O3 isa/base isa/numerics)
ktsim_part(ktsim_numerics simd -O3 isa/numerics/simd)
# Highway compiles each of these files once for each target, by including it again.
set_target_properties(ktsim_simd_part PROPERTIES UNITY_BUILD OFF)
target_link_libraries(ktsim_numerics PUBLIC fmt::fmt PRIVATE hwy::hwy)

ktsim_library(ptx)
ktsim_part(ktsim_ptx ptx -O3 isa/ptx)
ktsim_part(ktsim_ptx ptx_instructions -O3 isa/ptx/instructions)
target_link_libraries(ktsim_ptx PUBLIC ktsim::numerics PRIVATE Threads::Threads)

ktsim_library(isa)
ktsim_part(ktsim_isa isa -O3 isa/rv32 isa/flit isa/events isa/machine isa/mesh isa/agent isa/unit
           isa/cluster isa/vector isa/fast)
ktsim_part(ktsim_isa saved -O1 isa)
target_link_libraries(ktsim_isa PUBLIC ktsim::ptx)

ktsim_library(models)
ktsim_part(ktsim_models timing -O3 sc_models/core)
ktsim_part(ktsim_models modules -O3 sc_models/signals sc_models)
target_link_libraries(ktsim_models PUBLIC ktsim::isa ${KTSIM_SYSTEMC})

ktsim_library(testbench)
ktsim_part(ktsim_testbench io -O2 testbench/io)
ktsim_part(ktsim_testbench input -O1 testbench/input testbench/firmware testbench/ptx
           testbench/assembly testbench/report)
ktsim_part(ktsim_testbench hazards -O2 testbench/hazards testbench/hazards/memory
           testbench/hazards/mesh testbench/hazards/cluster testbench/hazards/vector
           testbench/profile)
ktsim_part(ktsim_testbench debug -O2 testbench/debug)
ktsim_part(ktsim_testbench trace -O1 testbench/trace testbench/trace/waves testbench/trace/timeline)
ktsim_part(ktsim_testbench engine -O2 testbench/host testbench/engine)
ktsim_part(ktsim_testbench tools -O1 testbench/cosim testbench/gen testbench/sweep)
ktsim_part(ktsim_testbench regress -O1 testbench/regress testbench/server)
target_link_libraries(ktsim_testbench PUBLIC ktsim::models nlohmann_json::nlohmann_json
                                      PRIVATE ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
# SystemC's library refers to sc_main even in a program that never starts a kernel.
target_link_options(ktsim_testbench INTERFACE "$<$<PLATFORM_ID:Linux>:LINKER:--undefined=sc_main>")

# Each file of the HTML trace becomes a string literal. An edit of one configures the build again.
file(GLOB page_files CONFIGURE_DEPENDS testbench/trace/timeline/page/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
foreach(page_file IN LISTS page_files)
  cmake_path(GET page_file FILENAME page_name)
  file(READ ${page_file} page_text)
  file(CONFIGURE OUTPUT embedded/${page_name}.inc CONTENT "R\"page(@page_text@)page\"\n" @ONLY)
endforeach()
target_include_directories(ktsim_trace_part PRIVATE ${PROJECT_BINARY_DIR})

# The command as a library, for the programs that seat foreign units or add kinds of unit.
ktsim_library(seats)
ktsim_part(ktsim_seats cli -O1 testbench/cli testbench/cli/flags)
target_compile_definitions(ktsim_cli_part PRIVATE KTSIM_VERSION="${PROJECT_VERSION}")
target_link_libraries(ktsim_seats PUBLIC ktsim::testbench)

# The fuzzers are steered by the code that reads input. Anywhere else that would only slow tests.
# What flits reach only counts its branches, which costs little.
if(KTSIM_FUZZ)
  foreach(part ptx ptx_instructions io input tools regress cli isa hazards)
    target_compile_options(ktsim_${part}_part PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  foreach(part isa hazards)
    target_compile_options(ktsim_${part}_part PRIVATE -fno-sanitize-coverage=trace-cmp)
  endforeach()
endif()

# RapidJSON 1.1.0 finds that an empty buffer must grow by adding a size to its null pointer.
if(KTSIM_SANITIZE)
  target_compile_options(ktsim_io_part PRIVATE -fno-sanitize=pointer-overflow)
endif()

add_executable(ktsim testbench/cli/main.cpp)
add_executable(ktsim::ktsim ALIAS ktsim)
target_link_libraries(ktsim PRIVATE ktsim::seats)

# libktsim.so, the C interface. The ABI only ever gains functions, so its name stays.
add_library(ktsim_c SHARED)
add_library(ktsim::c ALIAS ktsim_c)
ktsim_part(ktsim_c capi -O1 testbench/capi)
set_target_properties(ktsim_c PROPERTIES OUTPUT_NAME ktsim SOVERSION 1)
target_include_directories(ktsim_c INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/testbench/capi>)
target_link_libraries(ktsim_c PRIVATE ktsim::testbench)
target_link_options(ktsim_c PRIVATE
  "$<$<PLATFORM_ID:Linux>:LINKER:--version-script=${PROJECT_SOURCE_DIR}/testbench/capi/exports.map>")
# SystemVerilog imports each function under a second name, since a simulator declares it with types
# of its own, and that header must go together with ktsim.h.
file(READ testbench/rtl/ktsim_pkg.sv dpi_names)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS testbench/rtl/ktsim_pkg.sv)
string(REGEX MATCHALL "ktsim_dpi_[a-z0-9_]+" dpi_names "${dpi_names}")
list(TRANSFORM dpi_names REPLACE "ktsim_dpi_(.+)" "LINKER:--defsym=\\0=ktsim_\\1")
target_link_options(ktsim_c PRIVATE ${dpi_names})

include(Python)
set(build_python python3)
if(TARGET ktsim_python)
  set(build_python ${Python_EXECUTABLE})
endif()
target_compile_definitions(ktsim_cli_part PRIVATE KTSIM_BUILD_PYTHON="${build_python}")

if(KTSIM_BUILD_TESTS OR KTSIM_INSTALL)
  enable_language(C)
  add_subdirectory(firmware/driver)
endif()
if(KTSIM_INSTALL)
  include(Install)
endif()
if(KTSIM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples/bank_model)
  add_subdirectory(examples/cosim)
  add_subdirectory(examples/embedding)
  add_subdirectory(examples/unit_kind)
  add_subdirectory(tests)
endif()
