if(NOT APPLE) # where the library has it already
  target_sources(test_gnu PRIVATE ${PROJECT_SOURCE_DIR}/src/base/apple/gnu.c)
endif()
