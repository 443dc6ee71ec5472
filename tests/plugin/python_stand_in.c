// What the tool sees of a libpython that the program has yet to initialise.
int Py_IsInitialized(void);
int Py_IsInitialized(void) {
  return 0;
}
