#include "common/naming/lambda.h"

#include "common/base/compiler.h"

// Where the functor starts, within the wrappers whose first argument it is.
static const char *unwrapped(const char *text) {
  static const char *const prefixes[] = {"Kokkos::", "Impl::", "CombinedFunctorReducer<",
                                         "CombinedReductionFunctorWrapper<"};
  for (size_t i = 0; i < KP_COUNT(prefixes);) {
    bool found = kp_starts_with(text, prefixes[i]);
    text += found ? strlen(prefixes[i]) : 0;
    i = found ? 0 : i + 1;
  }
  return text;
}

static bool starts_lambda(const char *text) {
  static const char *const spellings[] = {
      "<lambda(", "{lambda(",          "{lambda<",         "'lambda",        "(lambda at ",
      "$_",       "(anonymous class)", "__nv_hdl_wrapper", "__nv_dl_wrapper"};
  for (size_t i = 0; i < KP_COUNT(spellings); i++) {
    if (kp_starts_with(text, spellings[i])) {
      return true;
    }
  }
  return false;
}

bool kp_name_is_unnamed_lambda(const char *text) {
  text = unwrapped(text);
  // The last part of the qualified name decides: a struct may be declared inside a lambda.
  bool is_lambda = starts_lambda(text);
  size_t depth = 0;
  for (const char *at = text; *at && (depth || !strchr(",>/@", *at)); at++) {
    if (!depth && kp_starts_with(at, "::")) {
      is_lambda = starts_lambda(at + 2);
    }
    depth += strchr("<({[", *at) != NULL;
    depth -= depth && strchr(">)}]", *at);
  }
  return is_lambda;
}
