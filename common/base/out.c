#include "common/base/out.h"

#include <math.h>

void kp_out_flush(kp_out *out) {
  if (out->drain && out->used) {
    out->drain(out);
    out->used = 0;
  }
}

void kp_out_spill(kp_out *out, const char *data, size_t bytes) {
  while (bytes) {
    size_t part = KP_MIN(bytes, out->capacity - out->used);
    memcpy(out->data + out->used, data, part);
    out->used += part;
    data += part;
    bytes -= part;
    if (bytes && !out->drain) {
      out->cut = true;
      return;
    }
    if (bytes) {
      kp_out_flush(out);
    }
  }
}

void kp_out_spaces(kp_out *out, size_t count) {
  static const char spaces[] = "                                ";
  while (count) {
    size_t part = KP_MIN(count, sizeof spaces - 1);
    kp_out_bytes(out, spaces, part);
    count -= part;
  }
}

KP_INLINE void put_digits(kp_out *out, uint64_t value, unsigned base, size_t least_digits) {
  char digits[20];
  size_t count = 0;
  do {
    digits[sizeof digits - ++count] = "0123456789abcdef"[value % base];
    value /= base;
  } while ((value || count < least_digits) && count < sizeof digits);
  kp_out_bytes(out, digits + sizeof digits - count, count);
}

char *kp_put_decimal(char *at, uint64_t value) {
  static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                              "25262728293031323334353637383940414243444546474849"
                              "50515253545556575859606162636465666768697071727374"
                              "75767778798081828384858687888990919293949596979899";
  static const uint64_t powers[20] = {0,
                                      10,
                                      100,
                                      1000,
                                      10000,
                                      100000,
                                      1000000,
                                      10000000,
                                      100000000,
                                      1000000000,
                                      10000000000,
                                      100000000000,
                                      1000000000000,
                                      10000000000000,
                                      100000000000000,
                                      1000000000000000,
                                      10000000000000000,
                                      100000000000000000,
                                      1000000000000000000,
                                      10000000000000000000U};
  size_t count = (size_t)(64 - __builtin_clzll(value | 1)) * 1233 >> 12; // 1233 / 4096 is log10(2).
  count += value >= powers[count];
  for (char *next = at + count; next > at + 1; value /= 100) {
    next -= 2;
    memcpy(next, pairs + 2 * (value % 100), 2);
  }
  if (count % 2) {
    *at = (char)('0' + value);
  }
  return at + count;
}

void kp_out_decimal(kp_out *out, uint64_t value) {
  char digits[20];
  kp_out_bytes(out, digits, (size_t)(kp_put_decimal(digits, value) - digits));
}

void kp_out_hex(kp_out *out, uint64_t value, size_t least_digits) {
  put_digits(out, value, 16, least_digits);
}

void kp_out_fixed(kp_out *out, double value, unsigned decimals) {
  static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
  double magnitude = fmin(fabs(value), 1e18);
  double whole = floor(magnitude);
  double fraction = round((magnitude - whole) * scales[decimals]);
  if (fraction >= scales[decimals]) {
    whole++;
    fraction = 0;
  }
  if (value < 0 && whole + fraction > 0) {
    kp_out_char(out, '-');
  }
  kp_out_decimal(out, (uint64_t)whole);
  if (decimals) {
    kp_out_char(out, '.');
    put_digits(out, (uint64_t)fraction, 10, decimals);
  }
}

void kp_out_vformat(kp_out *out, const char *format, va_list arguments) {
  for (const char *at = format; *at; at++) {
    if (*at != '%' || *++at == '%') {
      kp_out_char(out, *at);
    } else if (*at == 's') {
      kp_out_text(out, va_arg(arguments, const char *));
    } else if (*at == 'd') {
      kp_out_fixed(out, va_arg(arguments, int), 0);
    } else if (*at == 'u') {
      kp_out_decimal(out, va_arg(arguments, unsigned));
    } else if (kp_starts_with(at, "zu")) {
      kp_out_decimal(out, va_arg(arguments, size_t));
      at++;
    } else {
      kp_out_text(out, at - 1); // Later directives would get the wrong arguments.
      return;
    }
  }
}

void(kp_out_format)(kp_out *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  kp_out_vformat(out, format, arguments);
  va_end(arguments);
}
