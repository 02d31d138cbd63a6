find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
    message(FATAL_ERROR "The Python module needs Python 3.11 or later with its headers. "
                        "On Debian or Ubuntu: sudo apt-get install python3-dev")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# A domain of its own keeps its translation of exceptions away from other extensions.
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NB_DOMAIN tecido native/calls.cpp native/module.cpp)
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE tecido_core)

# The whole package, which is what a wheel holds. A plain install leaves it out.
install(TARGETS _core tecido DESTINATION tecido COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY tecido DESTINATION . COMPONENT python EXCLUDE_FROM_ALL PATTERN __pycache__ EXCLUDE)
