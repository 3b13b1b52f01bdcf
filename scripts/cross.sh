# The part of rewire-dev that builds for other platforms. All that it fetches is in build-cross/.

cross_folder=$PWD/build-cross

# Shows a command's output only if it fails.
quietly() {
    mkdir -p "$cross_folder"
    local log=$cross_folder/$$.log status=0
    "$@" &>"$log" || status=$?
    ((status == 0)) || cat "$log" >&2
    rm "$log"
    return "$status"
}

# Sets what the functions below need to know of a platform, and installs its compiler.
choose_platform() {
    local zig_target=
    platform=$1 cpu=x86_64 system=linux ar=(ar) runner=()
    work=$cross_folder/$platform
    case $platform in
    musl)
        install_apt_packages musl-tools
        cc=(musl-gcc)
        ;;
    aarch64)
        install_apt_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
        cpu=aarch64 cc=(aarch64-linux-gnu-gcc) ar=(aarch64-linux-gnu-ar)
        runner=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
        ;;
    windows)
        install_apt_packages gcc-mingw-w64-x86-64-win32 wine wine64
        system=windows cc=(x86_64-w64-mingw32-gcc-win32) ar=(x86_64-w64-mingw32-ar) runner=(wine)
        start_wine
        ;;
    macos) cpu=aarch64 system=darwin zig_target=aarch64-macos.13.0 ;;
    manylinux) zig_target=x86_64-linux-gnu.2.28 ;;
    esac
    if [[ $zig_target ]]; then
        install_tools
        cc=("$zig" cc -target "$zig_target") ar=("$zig" ar)
    fi
    mkdir -p "$work/lib/pkgconfig" "$work/include"
    write_cross_file
}

# These are large, and so are kept out of .venv.
install_tools() {
    install_python_packages "$cross_folder/tools" scripts/requirements-cross.txt
    zig=$(echo "$cross_folder"/tools/lib/python*/site-packages/ziglang/zig)
    export ZIG_GLOBAL_CACHE_DIR=$cross_folder/zig ZIG_LOCAL_CACHE_DIR=$cross_folder/zig
}

# A Windows of our own, without .NET or a browser, which Wine would offer to download.
start_wine() {
    export WINEPREFIX=$cross_folder/wine WINEDEBUG=-all LC_ALL=C.UTF-8
    export WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=
    mkdir -p "$WINEPREFIX"
    wineserver --kill || true
    trap 'wineserver --kill' EXIT
    wineserver --persistent
    # Its services keep the streams of the first program open.
    wine cmd /c exit </dev/null &>"$cross_folder/wine.log"
}

meson_list() { printf "[%s]" "$(printf "'%s', " "$@")"; }

write_cross_file() {
    local text
    text=$(
        cat <<END
[host_machine]
system = '$system'
cpu_family = '$cpu'
cpu = '$cpu'
endian = 'little'

[properties]
pkg_config_libdir = '$work/lib/pkgconfig'

[binaries]
c = $(meson_list "${cc[@]}")
ar = $(meson_list "${ar[@]}")
pkg-config = 'pkg-config'
${runner:+exe_wrapper = $(meson_list "${runner[@]}")}
END
    )
    # Meson would start again after any write.
    [[ -f $work/cross.ini && $(<"$work/cross.ini") == "$text" ]] || echo "$text" >"$work/cross.ini"
}

# ---- Libraries, which Debian has built only for this machine

# Unpacks a source package in build-cross/sources/NAME, from wherever apt gets its binaries. The
# machine's own lists stay as they are.
fetch_source() {
    local apt=$cross_folder/apt folder=$cross_folder/sources/$1
    [[ -d $folder ]] && return
    install_apt_packages dpkg-dev xz-utils
    local options=(
        -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$apt/sources"
        -o Dir::State::Lists="$apt/lists" -o Dir::Cache="$apt/cache" -o APT::Sandbox::User=root
    )
    mkdir -p "$apt"/{sources,lists/partial,cache,downloads} "$cross_folder/sources"
    shopt -s nullglob
    sed -n 's/^deb\s/deb-src /p' /dev/null /etc/apt/sources.lis[t] /etc/apt/sources.list.d/*.list \
        >"$apt/sources/all.list"
    sed -s 's/^Types:.*/Types: deb-src/; $G' /dev/null /etc/apt/sources.list.d/*.sources \
        >"$apt/sources/all.sources"
    shopt -u nullglob
    apt-get "${options[@]}" update
    rm -rf "$apt"/downloads/*
    (cd "$apt/downloads" && apt-get "${options[@]}" source --only-source "$1" >/dev/null)
    mv "$apt"/downloads/*/ "$folder"
}

# Usage: describe_library NAME VERSION LIBS
describe_library() {
    cat >"$work/lib/pkgconfig/$1.pc" <<END
includedir=$work/include
Name: $1
Description: $1 for $platform
Version: $2
Cflags: -I"$work/include"
Libs: -L"$work/lib" $3
END
}

source_version() { dpkg-parsechangelog -l "$cross_folder/sources/$1/debian/changelog" -S Version; }

# Its runtime is one file.
build_protobuf_c() {
    [[ -f $work/lib/pkgconfig/libprotobuf-c.pc ]] && return
    fetch_source protobuf-c
    local source=$cross_folder/sources/protobuf-c/protobuf-c
    "${cc[@]}" -O2 -DNDEBUG -fPIC -fvisibility=hidden -c "$source/protobuf-c.c" -o "$work/protobuf-c.o"
    "${ar[@]}" rcs "$work/lib/libprotobuf-c.a" "$work/protobuf-c.o"
    install -D -m 644 "$source/protobuf-c.h" "$work/include/protobuf-c/protobuf-c.h"
    describe_library libprotobuf-c "$(source_version protobuf-c)" -lprotobuf-c
}

build_check() {
    [[ -f $work/lib/pkgconfig/check.pc ]] && return
    install_apt_packages cmake
    fetch_source check
    echo "Building Check for $platform"
    quietly cmake -S "$cross_folder/sources/check" -B "$work/check" -G Ninja -DBUILD_TESTING=OFF \
        -DCMAKE_SYSTEM_NAME="${system^}" -DCMAKE_C_COMPILER="${cc[0]}"
    quietly ninja -C "$work/check" libcheck.a
    cp "$work/check/src/libcheck.a" "$work/lib"
    cp "$work/check/src/check.h" "$work/check/check_stdint.h" "$work/include"
    local libraries='-lcheck -lm -pthread'
    [[ $system != windows ]] || libraries+=' -static' # or the tests would need the threads' DLL
    describe_library check "$(source_version check)" "$libraries"
}

# ---- The commands

# Usage: prepare_native [PACKAGES]. REWIRE_BUILD may name a build that is made already.
prepare_native() {
    setup "$@"
    [[ ${REWIRE_BUILD-} ]] || build
    export REWIRE_BUILD=${REWIRE_BUILD:-build}
}

cross() {
    prepare_native
    choose_platform "$1"
    local tests=enabled
    [[ $platform != macos ]] || tests=disabled
    build_protobuf_c
    [[ $tests == disabled ]] || build_check
    # Where the rwc that is built cannot run, the native one compiles the shipped rules.
    PATH=$(realpath "$REWIRE_BUILD")/tools/rwc:$PATH
    # Zig leaves a file in the current folder when Meson asks about it.
    [[ -f $work/build/build.ninja ]] || quietly env -C "$work" \
        meson setup build "$PWD" --cross-file "$work/cross.ini" -Dwerror=true -Dtests=$tests
    ninja -C "$work/build" --quiet -k 0 all meson-test-prereq
    if [[ $tests == disabled ]]; then
        echo "Built and linked, but not run: $work/build"
        return
    fi
    meson test -C "$work/build" --print-errorlogs
    pytest -q tests/cross/test_same_as_native.py \
        --build "$work/build" --runner "${runner[*]}"
}

# Usage: build_wheel SOURCE PYTHON_PLATFORM NOTICE, for the chosen platform.
build_wheel() {
    build_protobuf_c
    echo "Building the wheel for $platform"
    rm -rf "$work/dist"
    _PYTHON_HOST_PLATFORM=$2 quietly pyproject-build --wheel --no-isolation --outdir "$work/dist" \
        -Csetup-args=--cross-file="$work/cross.ini" -Csetup-args=-Dnotices="$3" \
        -Csetup-args=-Dc_link_args=-s "$1"
    # meson-python takes the library for an extension of one Python, but ctypes loads it in any.
    quietly "$cross_folder/tools/bin/wheel" tags --python-tag py3 --abi-tag none --remove \
        "$work"/dist/*.whl
}

wheel() {
    prepare_native git
    install_tools
    PATH=$cross_folder/tools/bin:$PATH
    local source=$cross_folder/source
    rm -rf "$source" dist/onnx_rewire-*
    mkdir -p "$source"
    quietly pyproject-build --sdist --no-isolation --outdir dist
    tar -xf dist/onnx_rewire-*.tar.gz -C "$source" --strip-components 1

    choose_platform manylinux
    build_wheel "$source" linux-x86_64 "${zig%/*}/LICENSE"
    quietly auditwheel repair --plat manylinux_2_28_x86_64 --only-plat -w dist "$work"/dist/*.whl

    choose_platform windows
    build_wheel "$source" win-amd64 /usr/share/doc/mingw-w64-x86-64-dev/copyright
    mv "$work"/dist/*.whl dist

    pytest -q tests/cross/test_wheels.py
    ls dist/onnx_rewire-*
}
