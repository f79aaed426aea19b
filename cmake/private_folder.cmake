# The folder of the modules and of pith-decode. It lies beside the shared library, in the build tree
# as in an installation, and src/base/private_files.c finds it from there.
include(GNUInstallDirs)

# Until 1.0, each minor version may change the binary interface.
set(abi_version ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(private_folder pith-${abi_version})

file(RELATIVE_PATH programs_to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE src/base/private_files.c PROPERTY COMPILE_DEFINITIONS
  PRIVATE_FOLDER="${private_folder}"
  PROGRAMS_TO_LIBRARIES="${programs_to_libraries}"
  SHARED_LIBRARY="$<TARGET_SONAME_FILE_NAME:pith_shared>")

function(add_private_file target component)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${private_folder} RUNTIME_OUTPUT_DIRECTORY ${private_folder})
  install(TARGETS ${target}
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/${private_folder} COMPONENT ${component})
  if(NOT component STREQUAL cuda) # nvcc takes minutes, which no other target should wait for
    add_dependencies(pith_library ${target})
  endif()
endfunction()
