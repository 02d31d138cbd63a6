option(TECIDO_FUZZ "Build the fuzzer, with clang, in place of the program and the tests" OFF)
if(TECIDO_FUZZ)
    add_subdirectory(fuzz)
    return()
endif()

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER test_sources EXCLUDE REGEX "/(fuzz/fuzzer|stand_in/cuda)\\.cpp$")
add_executable(tecido_tests ${test_sources})
file(GLOB test_folders LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(folder IN LISTS test_folders)
    tecido_unite(tecido_tests ${folder} FOLDERS ${folder})
endforeach()
set_target_properties(tecido_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(tecido_tests PRIVATE . ${PROJECT_SOURCE_DIR}/cmake)
target_precompile_headers(tecido_tests PRIVATE <precompiled.hpp>)
target_compile_definitions(tecido_tests PRIVATE TECIDO_TESTING)
# Tests spend their time in the library; compiling them unoptimised halves the build. The
# constants of one test file are in sight of the others in its unit.
target_compile_options(tecido_tests PRIVATE -O0 $<$<BOOL:${TECIDO_UNITY}>:-Wno-shadow>)
set_source_files_properties(fuzz/seeds_test.cpp
                            PROPERTIES COMPILE_DEFINITIONS TECIDO_FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds")
set_source_files_properties(app/key_reference_test.cpp app/stored_files_test.cpp
                            PROPERTIES COMPILE_DEFINITIONS TECIDO_REPOSITORY="${PROJECT_SOURCE_DIR}")
target_link_libraries(tecido_tests PRIVATE tecido_core GTest::gmock_main nlohmann_json::nlohmann_json
                                           pugixml::pugixml PkgConfig::stb rapidcheck ZLIB::ZLIB)

# Tests put its folder first on the loader's path, so that the program takes it for NVIDIA's driver.
add_library(stand_in_driver MODULE stand_in/cuda.cpp)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
                                                 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand-in)

add_dependencies(tecido_tests tecido stand_in_driver)
gtest_discover_tests(tecido_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES ENVIRONMENT "TECIDO_CACHE=${PROJECT_BINARY_DIR}/kernel-cache")
