target_compile_definitions(test_stored PRIVATE STORED_FOLDER="${CMAKE_CURRENT_LIST_DIR}")
