# The command. It is given include/ alone, so the library can do all that it can.
file(GLOB command_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_executable(pith ${command_sources})
target_link_libraries(pith PRIVATE pith_library PkgConfig::JANSSON m)
install(TARGETS pith COMPONENT runtime)
