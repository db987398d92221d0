# Replays a capture with a monitor, and with a model, in place of L1 banks. The tests run it.

add_executable(bank_model bank_model.cpp)
target_link_libraries(bank_model PRIVATE ktsim::testbench)
