# It reads the file back with the schema that wrote it.
target_include_directories(test_export SYSTEM PRIVATE ${onnx_generated})
