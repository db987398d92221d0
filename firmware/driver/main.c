// The control core's program: it lists the first mesh's units, and runs each round that it is
// given.
#include "core.h"
#include "driver.h"

static void print(const char* text) {
  while (*text != '\0') CORE_CONSOLE = *text++;
}

static void print_number(uint32_t number) {
  if (number >= 10) print_number(number / 10);
  CORE_CONSOLE = '0' + number % 10;
}

static void print_unit(const struct unit* unit) {
  print(unit->type == UNIT_CLUSTER       ? "cluster ("
        : unit->type == UNIT_VECTOR_CORE ? "vector core ("
                                         : "unknown unit (");
  print_number(unit->node % 16);
  print(",");
  print_number(unit->node / 16);
  print(")\n");
}

int main(void) {
  static struct unit units[MESH_NODES];
  const int count = driver_enumerate(CORE_CONTROL(0), units);
  for (int index = 0; index < count; ++index) print_unit(&units[index]);

  int exit_code = 0;
  for (;;) {
    CORE_NEXT_ROUND = 1;
    // The store has changed the table, which the compiler cannot know.
    __asm__ volatile("" ::: "memory");
    const struct round* round = CORE_ROUND;
    if (!round->valid) return exit_code;
    if (driver_run(CORE_CONTROL(round->mesh), round, (const struct step*)(round + 1)) != DRIVER_OK)
      exit_code = 1;
  }
}
