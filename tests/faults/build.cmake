# The faults are made outside the library. Its calls on files and on the clock are wrapped by the
# linker; malloc is replaced in the whole program, so that libpng's and Jansson's fail too.
file(GLOB fault_sources CONFIGURE_DEPENDS faults/*.c)
target_sources(test_faults PRIVATE ${fault_sources})
foreach(call clock_gettime fileno fopen fsync mkdir mmap munmap open opendir pread pwrite rename
    unlink bootstrap_intervals overlay_draw)
  target_link_options(test_faults PRIVATE LINKER:--wrap=${call})
endforeach()
# The sanitizer calls malloc before it can check any code.
set_source_files_properties(faults/heap.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
