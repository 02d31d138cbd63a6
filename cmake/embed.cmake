# tecido_embed(OUTPUT FILE...) writes a source file that puts each FILE into the binary, where
# base/embedded.hpp finds it. A FILE is a path from the project's root, or NAME=ABSOLUTE_PATH.
function(tecido_embed output)
    set(blobs "")
    set(rows "")
    set(paths "")
    foreach(file IN LISTS ARGN)
        if(file MATCHES "^([^=]+)=(.+)$")
            set(name "${CMAKE_MATCH_1}")
            set(path "${CMAKE_MATCH_2}")
        else()
            set(name "${file}")
            set(path "${PROJECT_SOURCE_DIR}/${file}")
        endif()
        # The digest makes the source change with the file, which compiler caches need.
        file(SHA1 "${path}" digest)
        string(MAKE_C_IDENTIFIER "tecido_file_${name}" symbol)
        string(APPEND blobs
            "asm(R\"(.pushsection .rodata\n${symbol}: .incbin \"${path}\"\n${symbol}_end: .byte 0 /* ${digest} */\n.popsection)\");\n"
            "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${symbol}[], ${symbol}_end[];\n")
        string(APPEND rows "        {\"${name}\", {${symbol}, ${symbol}_end}},\n")
        list(APPEND paths "${path}")
    endforeach()
    file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT [[
#include "base/embedded.hpp"

@blobs@
std::span<const tecido::EmbeddedFile> tecido::embedded_files() {
    static const EmbeddedFile files[] = {
@rows@    };
    return files;
}
]])
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
endfunction()
