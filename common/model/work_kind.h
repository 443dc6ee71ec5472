// What a GPU does.
#pragma once

#include <stdbool.h>

// Timelines have these numbers.
typedef enum {
  KP_WORK_KERNEL,
  KP_WORK_GRAPH_NODE, // A kernel that a graph has launched.
  KP_WORK_MEMSET,
  KP_WORK_COPY, // In a direction that is not known.
  KP_WORK_TO_DEVICE,
  KP_WORK_TO_HOST,
  KP_WORK_ON_DEVICE,
  KP_WORK_ON_HOST,
  KP_WORK_PEER_TO_PEER,
  KP_WORK_KINDS,
} kp_work_kind;

static inline bool kp_work_is_transfer(kp_work_kind kind) {
  return kind >= KP_WORK_MEMSET;
}

static inline const char *kp_work_kind_name(kp_work_kind kind) {
  static const char *const names[KP_WORK_KINDS] = {
      "kernel",         "graph_node",       "memset",       "copy",        "host_to_device",
      "device_to_host", "device_to_device", "host_to_host", "peer_to_peer"};
  return names[kind];
}
