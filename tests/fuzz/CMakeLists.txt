# A fuzzer for each directory: its fuzz.cpp, its seeds, and perhaps a dictionary, words.dict.
# A test replays the seeds, among them whatever once failed, and fuzzes on for a few seconds.

file(GLOB harnesses CONFIGURE_DEPENDS */fuzz.cpp)
foreach(harness IN LISTS harnesses)
  cmake_path(GET harness PARENT_PATH directory)
  cmake_path(GET directory FILENAME name)
  add_executable(fuzz_${name} ${harness})
  target_link_libraries(fuzz_${name} PRIVATE ktsim::seats)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)

  file(GLOB dictionary CONFIGURE_DEPENDS ${directory}/words.dict)
  list(TRANSFORM dictionary PREPEND -dict=)
  add_test(NAME fuzz_${name}
    COMMAND fuzz_${name} -seed=1 -runs=5000 -max_total_time=10 -timeout=120 -verbosity=0
            ${dictionary} ${CMAKE_CURRENT_BINARY_DIR}/found/${name} ${directory}/seeds)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/found/${name})
  set_tests_properties(fuzz_${name} PROPERTIES TIMEOUT 600)
endforeach()
