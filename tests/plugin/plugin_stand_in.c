// A library whose constructor calls a function of the program's, named by AT_LOAD. Built twice: one
// needs the other, and so is constructed second.
void AT_LOAD(void);

__attribute__((constructor)) static void construct(void) {
  AT_LOAD();
}
