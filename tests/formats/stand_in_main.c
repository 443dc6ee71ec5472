#include "tests/formats/stand_in.h"

int main(int argc, char **argv) {
  return stand_in_run(argc > 1 ? argv[1] : "finalize");
}
