// The line that is added to an unnamed lambda's label, to tell it from the function's others.
#pragma once

#include "common/base/compiler.h"
#include "common/naming/lambda.h"

#define KP_BEFORE_LAUNCH_LINE " @ "

// GCC's spelling does not number a function's lambdas, as the others do.
static inline bool kp_name_may_be_several_lambdas(const char *name) {
  return strstr(name, "<lambda(") && !strstr(name, KP_BEFORE_LAUNCH_LINE) &&
         kp_name_is_unnamed_lambda(name);
}
