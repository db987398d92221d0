// The command with the kinds of unit that are built in.
#include "testbench/cli/command_main.h"

int main(int argc, char** argv) { return ktsim::command_main(argc, argv); }
