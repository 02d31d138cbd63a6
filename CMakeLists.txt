cmake_minimum_required(VERSION 3.25)
project(tecido VERSION 0.1.0 DESCRIPTION "Simulator of living tissue on GPUs and CPUs" LANGUAGES CXX)

option(TECIDO_TESTS "Build the tests" OFF)
option(TECIDO_PYTHON "Build the Python module" OFF)
option(TECIDO_MPI "Use MPI if it is installed" ON)
option(TECIDO_UNITY "Compile the sources of each folder together" ON)
option(TECIDO_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # the library also goes into the Python module
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)  # on clusters, MPI and HDF5 lie outside the loader's path
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# The hot loops are compiled at run time, so -O3 would only lengthen the build.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # These passes, and collecting the compiler's garbage, cost build time and gain the program little.
    add_compile_options(-fno-schedule-insns2 -fno-ipa-icf -fno-reorder-blocks-and-partition
                        --param=ggc-min-heapsize=500000)
endif()
add_compile_options(-fno-math-errno)  # so that roots are vectorised
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -Wno-psabi
                    $<$<BOOL:${TECIDO_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_compile_options(-Wno-restrict)  # false alarms inside std::string
endif()

include(cmake/dependencies.cmake)

include(cmake/embed.cmake)
include(cmake/unity.cmake)
file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.hpp)
list(FILTER kernel_headers INCLUDE REGEX "/kernels/")
file(GLOB shipped_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} models/*.mmt examples/*.toml
     examples/*.mmt examples/*.nrrd examples/*.csv src/render/report/page/*)
tecido_embed(${PROJECT_BINARY_DIR}/embedded_files.cpp ${kernel_headers} ${shipped_files} font.ttf=${TECIDO_FONT})

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/app/main.*\\.cpp$")
add_library(tecido_core STATIC ${library_sources} ${PROJECT_BINARY_DIR}/embedded_files.cpp)
foreach(folder IN ITEMS discretize formats geometry linalg render)
    tecido_unite(tecido_core ${folder} FOLDERS ${folder})
endforeach()
tecido_unite(tecido_core base FOLDERS base device expr parallel)
tecido_unite(tecido_core model LIGHT FOLDERS codegen model)
tecido_unite(tecido_core sbml LIGHT FOLDERS model/sbml)  # libSBML puts names such as Model outside any namespace
tecido_unite(tecido_core case LIGHT FOLDERS case)
tecido_unite(tecido_core run LIGHT FOLDERS app physics/cells run studies)
tecido_unite(tecido_core fit FOLDERS studies/fit)
tecido_unite(tecido_core induction FOLDERS studies/induction)
tecido_unite(tecido_core cardiac LIGHT FOLDERS physics/cardiac)
tecido_unite(tecido_core analysis FOLDERS physics/cardiac/beats physics/cardiac/reentry physics/cardiac/tissue)
tecido_unite(tecido_core eikonal LIGHT FOLDERS physics/cardiac/purkinje physics/eikonal)
tecido_unite(tecido_core species LIGHT FOLDERS physics/species)
tecido_unite(tecido_core potential FOLDERS physics/potential)
target_include_directories(tecido_core PUBLIC src)
target_include_directories(tecido_core PRIVATE cmake)
target_precompile_headers(tecido_core PRIVATE <precompiled.hpp>)
target_include_directories(tecido_core SYSTEM PRIVATE ${NIFTI_INCLUDE_DIR} ${hdf5_INCLUDE_DIRS})
target_link_libraries(tecido_core
    PUBLIC Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX Threads::Threads
    PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml tomlplusplus::tomlplusplus PkgConfig::stb PkgConfig::sbml
            nanoflann::nanoflann PkgConfig::deflate PkgConfig::qhull ZLIB::ZLIB ${NIFTI_LIBRARY} ${ZNZ_LIBRARY}
            ${hdf5_LINK_LIBRARIES} ${CMAKE_DL_LIBS})
# Eigen's matrices are small here, and threads that wait on a busy machine cost more than they save.
target_compile_definitions(tecido_core PUBLIC EIGEN_DONT_PARALLELIZE)
set_source_files_properties(src/base/version.cpp PROPERTIES COMPILE_DEFINITIONS TECIDO_VERSION="${PROJECT_VERSION}")

if(TECIDO_MPI)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI COMPONENTS CXX)
endif()
if(TECIDO_MPI AND MPI_CXX_FOUND)
    list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_options)
    set_source_files_properties(src/parallel/ranks.cpp PROPERTIES COMPILE_DEFINITIONS TECIDO_MPI
                                                                  COMPILE_OPTIONS "${mpi_options}")
    target_link_libraries(tecido_core PRIVATE ${MPI_CXX_LIBRARIES})
endif()

add_executable(tecido src/app/main.cpp src/app/main_allocator.cpp)
target_link_libraries(tecido PRIVATE tecido_core CLI11::CLI11)
target_compile_options(tecido PRIVATE $<$<CONFIG:Release>:-O1>)  # it only reads the command line

include(GNUInstallDirs)
install(TARGETS tecido)
install(DIRECTORY examples models DESTINATION ${CMAKE_INSTALL_DATADIR}/tecido)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(TECIDO_PYTHON)
    add_subdirectory(python)
endif()
if(TECIDO_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
