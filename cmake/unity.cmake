# Most of a source's time goes to the library templates that its neighbours use too, so folders are compiled as
# units, which takes less than half as long. Private names must therefore differ within a unit.

# tecido_unite(TARGET UNIT [LIGHT] FOLDERS FOLDER...) puts the sources of some folders into one unit. A later call
# may take a subfolder away again. LIGHT is for code that only directs the work of other code, and compiles it with
# -O1, in two thirds of the time.
function(tecido_unite target unit)
    cmake_parse_arguments(PARSE_ARGV 2 arg LIGHT "" FOLDERS)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${TECIDO_UNITY} UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    list(JOIN arg_FOLDERS "|" folders)
    foreach(source IN LISTS sources)
        cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} OUTPUT_VARIABLE path)
        if(path MATCHES "^(src/)?(${folders})/")
            set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
        endif()
    endforeach()
    if(arg_LIGHT)
        set(light -O1)
        if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
            list(APPEND light -fno-inline-functions-called-once -fno-tree-pta -fno-ipa-modref
                 -fno-tree-dominator-opts -fno-thread-jumps
                 -Wno-maybe-uninitialized)  # without those passes, it gives false alarms
        endif()
        set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${unit}_cxx.cxx
                                    PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:${light}>")
    endif()
endfunction()
