// Memory for RapidJSON, which by itself writes through a null pointer when there is none.
#pragma once

#include <rapidjson/stringbuffer.h>

#include <new>

namespace ktsim {

struct RapidAllocator : rapidjson::CrtAllocator {
  void* Realloc(void* old, std::size_t old_size, std::size_t size) {
    void* grown = CrtAllocator::Realloc(old, old_size, size);
    if (grown == nullptr) throw std::bad_alloc();
    return grown;
  }
};

using RapidBuffer = rapidjson::GenericStringBuffer<rapidjson::UTF8<>, RapidAllocator>;

}  // namespace ktsim
