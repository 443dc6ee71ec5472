#include "plugin/collect/copies.h"

static kp_copy *copy_of(kp_profile *profile, const kp_node *node) {
  kp_copy_names names = kp_node_copy_names(node);
  const kp_name *from = kp_profile_name(profile, names.from);
  const kp_name *to = kp_profile_name(profile, names.to);
  const kp_name *source = kp_profile_name(profile, names.source);
  const kp_name *destination = kp_profile_name(profile, names.destination);
  return KP_LIST_ROW(kp_copy, &profile->copies, profile->arena, from, to, source, destination);
}

static bool works_by_element(const kp_node *node) {
  return kp_node_kind(node->parent) == KP_COPY && node->parent->row &&
         node->parent->row->metrics[KP_CALLS] > 0 &&
         (kp_starts_with(node->name, "Kokkos::ViewCopy-") ||
          kp_starts_with(node->name, "Kokkos::ViewFill-"));
}

void kp_collect_copy(kp_profile *profile, const kp_node *node, const double *metrics) {
  kp_copy *copy;
  if (works_by_element(node) && (copy = copy_of(profile, node->parent))) {
    copy->by_element = true;
  }
  if (metrics && kp_node_kind(node) == KP_COPY && metrics[KP_CALLS] > 0 &&
      (copy = copy_of(profile, node))) {
    copy->total_ns = kp_operator_apply(KP_ADD, copy->calls > 0 ? copy->total_ns : NAN,
                                       kp_metrics_total_ns(metrics));
    copy->calls += metrics[KP_CALLS];
    copy->bytes += (double)KP_PEEK(node->copied_bytes);
  }
}

bool kp_node_zeroes_new_view(const kp_node *node) {
  return kp_kind_is_kernel(kp_node_kind(node->parent)) &&
         kp_starts_with(node->parent->name, "Kokkos::View::initialization") &&
         (strcmp(node->name, "Kokkos::Impl::hostspace_parallel_zeromemset") == 0 ||
          kp_starts_with(node->name, "Kokkos::ZeroMemset"));
}
