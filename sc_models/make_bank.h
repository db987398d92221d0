// How to make a model of one's own for an L1's banks.
#pragma once

#include <functional>
#include <memory>

#include "isa/machine/context.h"

namespace ktsim {

class BankModel;

/// Called during elaboration for each side of each unit, with its first bank and the module's name.
/// Where it returns null, that side has an `L1Bank`.
using MakeBank =
    std::function<std::unique_ptr<BankModel>(const char* name, const Context&, BankId side)>;

}  // namespace ktsim
