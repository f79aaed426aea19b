# libpith, shared and static, and what pkg-config and find_package need to know of it.
#
# Both are made of one object, in which every name but the API's is local. An archive of the
# separate objects would put names such as arena_create into the user's program.
set(sealed ${PROJECT_BINARY_DIR}/pith${CMAKE_C_OUTPUT_EXTENSION})
if(APPLE) # its linker makes hidden names local by itself
  set(seal COMMAND ${CMAKE_LINKER} -r -force_load $<TARGET_FILE:pith_library> -o ${sealed})
else()
  set(seal COMMAND ${CMAKE_LINKER} -r --whole-archive $<TARGET_FILE:pith_library> -o ${sealed}
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden --strip-debug ${sealed})
endif()
add_custom_command(OUTPUT ${sealed} ${seal} DEPENDS pith_library VERBATIM)

# What the library links, as flags that mean the same outside this build.
get_target_property(dependencies pith_library LINK_LIBRARIES)
foreach(dependency ${dependencies})
  if(dependency MATCHES "^PkgConfig::(.*)")
    list(APPEND dependency_flags ${${CMAKE_MATCH_1}_LDFLAGS})
  elseif(dependency STREQUAL OpenMP::OpenMP_C)
    list(TRANSFORM OpenMP_C_LIB_NAMES PREPEND -l OUTPUT_VARIABLE openmp_flags)
    list(APPEND dependency_flags ${openmp_flags})
  else()
    list(APPEND dependency_flags -l${dependency})
  endif()
endforeach()

add_library(pith_shared SHARED ${sealed})
set_target_properties(pith_shared PROPERTIES EXPORT_NAME pith SOVERSION ${abi_version})
target_link_libraries(pith_shared PRIVATE ${dependencies})
add_library(pith::pith ALIAS pith_shared)

# The run path lets a static program find the shared library, and so the private folder.
add_library(pith_static STATIC ${sealed})
set_target_properties(pith_static PROPERTIES EXPORT_NAME static)
target_link_libraries(pith_static INTERFACE ${dependency_flags})
target_link_options(pith_static
  INTERFACE "LINKER:-rpath,$<TARGET_FILE_DIR:$<TARGET_NAME:pith_shared>>")
add_dependencies(pith_static pith_shared) # so that only one of them makes the object
add_library(pith::static ALIAS pith_static)

foreach(library pith_shared pith_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME pith LINKER_LANGUAGE C)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endforeach()

install(TARGETS pith_shared pith_static EXPORT pith
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  ARCHIVE COMPONENT development)
install(DIRECTORY include/pith TYPE INCLUDE COMPONENT development)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pith)
write_basic_package_version_file(pith-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT pith NAMESPACE pith:: FILE pith-config.cmake
  DESTINATION ${package_folder} COMPONENT development)
install(FILES ${PROJECT_BINARY_DIR}/pith-config-version.cmake
  DESTINATION ${package_folder} COMPONENT development)

list(JOIN dependency_flags " " private_libraries)
file(RELATIVE_PATH libraries_to_headers
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/pith.pc.in pith.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pith.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
