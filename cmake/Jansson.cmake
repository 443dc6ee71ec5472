# kp_jansson, if Jansson is there.
find_path(KP_JANSSON_HEADERS jansson.h)
find_library(KP_JANSSON_LIBRARY jansson)
if(KP_JANSSON_HEADERS AND KP_JANSSON_LIBRARY)
  add_library(kp_jansson INTERFACE)
  target_include_directories(kp_jansson SYSTEM INTERFACE "${KP_JANSSON_HEADERS}")
  target_link_libraries(kp_jansson INTERFACE "${KP_JANSSON_LIBRARY}")
endif()
