// What the stress program loads and unloads.
unsigned spin_in_plugin(unsigned times);

unsigned spin_in_plugin(unsigned times) {
  volatile unsigned sum = 0;
  for (unsigned i = 0; i < times; i++) {
    sum = sum + 1;
  }
  return sum;
}
