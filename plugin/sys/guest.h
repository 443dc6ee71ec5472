// What the tool must put back after slow work on one of the program's threads.
#pragma once

#include <errno.h>
#include <fenv.h>
#include <pthread.h>

typedef struct {
  int saved_errno;
  int cancel_state;
  fenv_t floating_point;
} kp_guest;

// Many simulations trap invalid floating-point operations, and comparing a NaN is one.
static inline void kp_guest_enter(kp_guest *guest) {
  guest->saved_errno = errno;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guest->cancel_state);
  feholdexcept(&guest->floating_point);
}

static inline void kp_guest_leave(kp_guest *guest) {
  fesetenv(&guest->floating_point);
  pthread_setcancelstate(guest->cancel_state, &guest->cancel_state);
  errno = guest->saved_errno;
}
