# The command, with a third kind of unit. The tests run it.

add_executable(relu_unit relu_unit.cpp)
target_link_libraries(relu_unit PRIVATE ktsim::seats)
