#include "common/naming/lambda.h"

#include "common/base/compiler.h"

// Where the functor starts, within the wrappers whose first argument it is.
static const char *unwrapped(const char *text) {
  static const char *const prefixes[] = {"Kokkos::", "Impl::", "CombinedFunctorReducer<",
                                         "CombinedReductionFunctorWrapper<", NULL};
  for (size_t bytes; (bytes = kp_prefix_bytes(text, prefixes));) {
    text += bytes;
  }
  return text;
}

static bool starts_lambda(const char *text) {
  static const char *const spellings[] = {
      "<lambda(", "{lambda(",          "{lambda<",         "'lambda",         "(lambda at ",
      "$_",       "(anonymous class)", "__nv_hdl_wrapper", "__nv_dl_wrapper", NULL};
  return kp_prefix_bytes(text, spellings);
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
