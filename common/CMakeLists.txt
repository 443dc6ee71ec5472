file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(kp_common STATIC ${sources})
set_target_properties(kp_common PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(kp_common PUBLIC kp_options m ${CMAKE_DL_LIBS})
