// Exits with 1 under a GCC that needs -fno-ipa-modref and has not got it.
//
// When that GCC inlines a function that cannot throw into one that cannot return, it takes the two
// for one that does neither, and so whose stores nobody sees. An argument that was moved from then
// looks whole to the caller, which frees it a second time.

namespace {

volatile int busy = 0;

/// It is too long for the early inliner, and is called once, so the later one takes it.
void clear(int& value) noexcept {
  for (int step = 0; step < 16; ++step) {
    busy = busy + step;
    busy = busy * 3 % 7;
    busy = busy ^ step;
  }
  value = 0;
}

}  // namespace

[[noreturn, gnu::noinline]] void clear_and_throw(int& value) {
  clear(value);
  throw 0;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

int main() {
  int value = 1;
  try {
    clear_and_throw(value);
  } catch (int) {
  }
  return value;
}
