# A platform of its own around the accelerator. It checks itself, so it is also a test.

add_executable(embedding platform.cpp)
target_link_libraries(embedding PRIVATE ktsim::models)

add_test(NAME embedding COMMAND embedding)
add_test(NAME embedding_loose COMMAND embedding --loose)
set_tests_properties(embedding embedding_loose PROPERTIES TIMEOUT 60)
