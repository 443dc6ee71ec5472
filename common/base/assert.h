// Invariants, which test and sanitizer builds check. A release has none: the library never aborts.
#pragma once

#ifdef KP_ASSERTIONS
#undef NDEBUG
#include <assert.h>
#define KP_ASSERT(condition) assert(condition)
#else
#define KP_ASSERT(condition) ((void)sizeof(condition))
#endif
