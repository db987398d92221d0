// One thing that is wrong or suspect in a program.
#pragma once

#include <string>

namespace ktsim {

struct Finding {
  std::string id;
};

}  // namespace ktsim
