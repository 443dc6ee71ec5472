// Functions that the program has loaded, found without linking to their libraries.
#pragma once

typedef void (*kp_function)(void);

// `handle` is dlopen's. NULL if there is no such function.
kp_function kp_symbol_in(void *handle, const char *name);

// Looks in the global scope, then in `library` if the program has loaded it privately, as
// Python does. Never loads anything.
kp_function kp_symbol_find(const char *name, const char *library);
