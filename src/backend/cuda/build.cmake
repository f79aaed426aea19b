target_sources(pith_library PRIVATE ${CMAKE_CURRENT_LIST_DIR}/open.c)
