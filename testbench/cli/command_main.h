// The whole command, for a program that has added kinds of unit to it.
#pragma once

namespace ktsim {

/// Returns the exit status.
int command_main(int argc, char** argv);

}  // namespace ktsim
