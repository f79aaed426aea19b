target_compile_definitions(test_install PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  BUILD_FOLDER="${PROJECT_BINARY_DIR}" LIBRARIES="${CMAKE_INSTALL_LIBDIR}")
set_tests_properties(test_install PROPERTIES DISABLED ${PITH_SANITIZE}) # not a build to install
