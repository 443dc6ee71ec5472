// kp_out_vformat knows fewer directives than the compiler's check of printf's formats lets through.
// KP_CHECK_FORMAT(format, ...) makes any other in a literal an error, with GCC or Clang 14 at -O2.
// A function that hands its format on hides behind a macro that starts with it.
#pragma once

#include "common/base/compiler.h"

#if defined(__OPTIMIZE__) && !defined(__clang_analyzer__) && __has_attribute(error)

void kp_format_is_not_supported(void)
    __attribute__((error("this format may have only %s, %d, %u, %zu and %%")));

// The optimiser works out the whole loop, so that no code is left of it.
KP_INLINE void kp_check_format(const char *format) {
  size_t bytes = __builtin_strlen(format);
  char open = '\0'; // The last character of a directive that is not yet whole.
  bool supported = true;
#pragma GCC unroll 512
  for (size_t i = 0; i < bytes; i++) {
    char c = format[i];
    bool goes_on = open ? open == '%' && c == 'z' : c == '%';
    bool ends_well = c == 'u' || (open == '%' && (c == 's' || c == 'd' || c == '%'));
    supported &= !open || goes_on || ends_well;
    open = goes_on ? c : '\0';
  }
  if (__builtin_constant_p(supported) && !supported) {
    kp_format_is_not_supported();
  }
}

#define KP_CHECK_FIRST(format, ...) kp_check_format(format)
#define KP_CHECK_FORMAT(...) KP_CHECK_FIRST(__VA_ARGS__, 0)

#else
#define KP_CHECK_FORMAT(...) ((void)0)
#endif
