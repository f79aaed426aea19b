# The export to ONNX. Its schema is compiled when CMake runs, so that clang-tidy finds the header.
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)
find_path(ONNX_SCHEMA_FOLDER onnx.proto PATH_SUFFIXES onnx REQUIRED)

set(onnx_generated ${CMAKE_BINARY_DIR}/onnx)
if(${ONNX_SCHEMA_FOLDER}/onnx.proto IS_NEWER_THAN ${onnx_generated}/onnx.pb-c.c
   OR ${PROTOC_C} IS_NEWER_THAN ${onnx_generated}/onnx.pb-c.c)
  file(MAKE_DIRECTORY ${onnx_generated})
  execute_process(COMMAND ${PROTOC_C} -I${ONNX_SCHEMA_FOLDER} --c_out=${onnx_generated} onnx.proto)
endif()

file(GLOB onnx_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(pith_library PRIVATE ${onnx_sources} ${onnx_generated}/onnx.pb-c.c)
set_source_files_properties(${onnx_sources} PROPERTIES COMPILE_OPTIONS -isystem${onnx_generated})
target_link_libraries(pith_library PUBLIC PkgConfig::PROTOBUF_C)
