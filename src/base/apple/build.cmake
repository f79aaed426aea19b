if(APPLE)
  include_directories(${CMAKE_CURRENT_LIST_DIR})
  add_compile_definitions(_REENTRANT) # for lgamma_r
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-include${CMAKE_CURRENT_LIST_DIR}/gnu.h>")
  set(stand_ins ${CMAKE_CURRENT_LIST_DIR}/gnu.c)
endif()
