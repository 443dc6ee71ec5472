// Past these, events are counted under "(other)". docs/safety.md states them.
#pragma once

enum {
  KP_MAX_NAME_BYTES = 64 << 10,
  KP_MAX_DEPTH = 10000,
};
