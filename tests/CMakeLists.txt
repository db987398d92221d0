# One executable a layer, which CTest runs in shards; `--gtest_filter` picks tests within one.

find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

add_compile_definitions(KTSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                        KTSIM_BINARY_DIR="${PROJECT_BINARY_DIR}"
                        KTSIM_COMMAND="${PROJECT_BINARY_DIR}/ktsim")
link_libraries(GTest::gmock)

function(ktsim_tests name shards)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(${name} ktsim)
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}_${shard} COMMAND ${name} --gtest_brief=1)
    set_tests_properties(${name}_${shard} PROPERTIES
      TIMEOUT 1800 ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

# A build for one kind of processor may use all that it has.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT CMAKE_CXX_FLAGS MATCHES "-march|-mavx")
  add_test(NAME instructions COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/isa/check_instructions.sh
           ${CMAKE_OBJDUMP} $<TARGET_FILE:ktsim_numerics>)
endif()

add_executable(ipa_modref toolchain/ipa_modref.cpp)
target_compile_options(ipa_modref PRIVATE -O2)
add_test(NAME ipa_modref COMMAND ipa_modref)

if(KTSIM_FUZZ)
  add_subdirectory(fuzz)
else()
  # benchmark_main comes first, since SystemC's library has a main() too.
  add_executable(ktsim_bench support/program.cpp)
  set_source_files_properties(support/program.cpp PROPERTIES COMPILE_OPTIONS -O0)
  ktsim_part(ktsim_bench bench -O2 tests/bench)
  set_source_files_properties(bench/kernels_bench.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(ktsim_bench_part PRIVATE benchmark::benchmark)
  target_link_libraries(ktsim_bench PRIVATE benchmark::benchmark_main ktsim::testbench)
  add_dependencies(ktsim_bench ktsim)
endif()

# Tests spend their time in the libraries. Optimising their own code, and checking it for undefined
# behaviour, would make it two to four times as slow to compile.
add_compile_options(-O0 -fno-sanitize=undefined)
if(KTSIM_SANITIZE)
  add_compile_definitions(KTSIM_SANITIZE)
endif()

# The folders are under tests/.
function(ktsim_test_part target name level)
  list(TRANSFORM ARGN PREPEND tests/ OUTPUT_VARIABLE folders)
  ktsim_part(${target} ${name}_tests ${level} ${folders})
  set_property(GLOBAL APPEND PROPERTY ktsim_test_folders ${folders})
endfunction()

ktsim_tests(ktsim_isa_tests 2 ktsim::isa hwy::hwy GTest::gtest_main)
ktsim_test_part(ktsim_isa_tests isa -O0 isa/base isa/rv32 isa/flit isa/machine isa/mesh isa/agent
                isa/cluster isa/vector)
ktsim_test_part(ktsim_isa_tests ptx -O0 isa/ptx)
# These loop over all inputs, and call arithmetic that is in headers.
ktsim_test_part(ktsim_isa_tests numerics -O1 isa/numerics)
if(KTSIM_SANITIZE)
  target_compile_options(ktsim_numerics_tests_part PRIVATE -O1
                         "SHELL:-fsanitize=undefined -fno-sanitize-recover=all")
endif()

ktsim_tests(ktsim_model_tests 1 ktsim::testbench ZLIB::ZLIB)
ktsim_test_part(ktsim_model_tests model -O0 sc_models/core sc_models)
# As objects, so that the main() among them wins over the one in SystemC's library.
ktsim_test_part(ktsim_model_tests support -O0 support)
# These tests throw both in SystemC's threads and outside them. SystemC 2.3.4 tells AddressSanitizer
# of its switches with wrong bounds, which makes for false errors and leaks. So it is kept from doing
# so, and locals go on the sanitizer's own stack, where an unseen unwinding leaves no poison.
if(KTSIM_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  file(CONFIGURE OUTPUT no_fibers.map CONTENT
       "{ local: __sanitizer_start_switch_fiber;
                 __sanitizer_finish_switch_fiber; };\n")
  target_link_options(ktsim_model_tests PRIVATE
                      LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/no_fibers.map)
  set_property(TEST ktsim_model_tests_1 APPEND PROPERTY
               ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=1)
endif()

ktsim_tests(ktsim_testbench_tests 6 ktsim::seats ZLIB::ZLIB ktsim::c ktsim_driver)
target_sources(ktsim_testbench_tests PRIVATE $<TARGET_OBJECTS:ktsim_support_tests_part>)
ktsim_test_part(ktsim_testbench_tests input -O0 testbench testbench/io testbench/input testbench/ptx
                testbench/assembly)
ktsim_test_part(ktsim_testbench_tests check -O0 testbench/host testbench/hazards testbench/report
                testbench/profile)
ktsim_test_part(ktsim_testbench_tests trace -O0 testbench/trace testbench/trace/waves
                testbench/trace/timeline)
ktsim_test_part(ktsim_testbench_tests engine -O0 testbench/engine testbench/firmware testbench/capi)
ktsim_test_part(ktsim_testbench_tests tool -O0 testbench/cosim testbench/gen testbench/sweep
                testbench/regress)
ktsim_test_part(ktsim_testbench_tests cli -O0 testbench/cli)
target_link_libraries(ktsim_engine_tests_part PRIVATE ktsim::c)

get_property(listed GLOBAL PROPERTY ktsim_test_folders)
file(GLOB_RECURSE unlisted CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM unlisted REPLACE "/[^/]*$" "")
list(REMOVE_ITEM unlisted ${listed})
if(unlisted)
  message(FATAL_ERROR "No part takes the tests in ${unlisted}")
endif()

add_dependencies(ktsim_testbench_tests upper_case_unit relu_unit)
if(TARGET ktsim_driver_elf)
  add_dependencies(ktsim_testbench_tests ktsim_driver_elf)
  set(driver_elf ${PROJECT_BINARY_DIR}/driver.elf)
endif()
target_compile_definitions(ktsim_engine_tests_part PRIVATE KTSIM_DRIVER_ELF="${driver_elf}")
if(TARGET small_core_in_mesh)
  add_dependencies(ktsim_testbench_tests small_core_in_mesh)
  target_compile_definitions(ktsim_tool_tests_part PRIVATE KTSIM_HAS_SMALL_CORE)
endif()

if(TARGET upper_case_in_mesh)
  add_dependencies(ktsim_testbench_tests upper_case_in_mesh)
  target_compile_definitions(ktsim_tool_tests_part PRIVATE KTSIM_HAS_UPPER_CASE_RTL)
endif()

if(TARGET ktsim_python)
  add_test(NAME ktsim_python_tests
    COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(ktsim_python_tests PROPERTIES
    TIMEOUT 600 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()

# tests/install builds this project. Here its sources only get into the compile database, for lint.
add_library(library_example OBJECT EXCLUDE_FROM_ALL ../examples/library/replay.cpp
            ../examples/library/lane.c)
target_link_libraries(library_example PRIVATE ktsim::testbench ktsim::c)
