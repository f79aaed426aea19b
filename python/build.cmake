# What a wheel has beside the runtime and python/pith. pyproject.toml starts this build.
find_package(Python REQUIRED COMPONENTS Interpreter)

file(GLOB public_headers CONFIGURE_DEPENDS include/pith/*.h)
add_custom_command(OUTPUT _ffi.py
  COMMAND Python::Interpreter ${CMAKE_CURRENT_LIST_DIR}/make_ffi.py ${CMAKE_C_COMPILER} _ffi.py
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/make_ffi.py ${public_headers} VERBATIM)
add_custom_target(pith_python DEPENDS _ffi.py pith pith_shared)
install(FILES ${PROJECT_BINARY_DIR}/_ffi.py DESTINATION . COMPONENT runtime)
install(PROGRAMS ${CMAKE_CURRENT_LIST_DIR}/command RENAME pith
  DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT runtime)

# auditwheel bundles only what is linked, and libcurl is loaded on first use. So an empty module
# links it, and stands for it on a system that has none.
if(NOT APPLE)
  file(CONFIGURE OUTPUT empty.c CONTENT "")
  add_library(pith-curl MODULE ${PROJECT_BINARY_DIR}/empty.c)
  target_link_options(pith-curl PRIVATE LINKER:--no-as-needed)
  target_link_libraries(pith-curl PRIVATE ${CURL_LINK_LIBRARIES})
  add_private_file(pith-curl runtime)
endif()
