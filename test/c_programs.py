"""Makes bundles with model-compiler, and builds and runs C programs against them."""

import json
import subprocess
import sys
from unittest import mock

from glow.tools import model_compiler
from oracle import optional_tool

STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror", "-trigraphs")
INCLUDES = "".join(f"#include <{name}.h>\n" for name in ("assert", "stdint", "stdio", "stdlib", "string"))
HELPERS = """
/* Aligned, and full of NaNs. */
static inline uint8_t *garbage(size_t bytes) {
  return (uint8_t *)memset(aligned_alloc(64, (bytes + 63) / 64 * 64), 0xff, bytes);
}
static inline uint8_t *fill(uint8_t *data, const char *path, size_t bytes) {
  FILE *file = fopen(path, "rb");
  assert(file && fread(data, 1, bytes, file) == bytes);
  fclose(file);
  return data;
}
static inline uint8_t *read_file(const char *path, size_t bytes) { return fill(garbage(bytes), path, bytes); }
"""
COUNTER = """
memref.global "private" @count : memref<f32> = dense<5.0>
func.func @step() -> f32 {
  %m = memref.get_global @count : memref<f32>
  %old = memref.load %m[] : memref<f32>
  %one = arith.constant 1.0 : f32
  %new = arith.addf %old, %one : f32
  memref.store %new, %m[] : memref<f32>
  return %new : f32
}
"""
"""A model with state."""


def run_compiler(*words):
    """In this process, which saves loading the compiler again. Gives the exit status."""
    with mock.patch.object(sys, "argv", ["model-compiler", *map(str, words)]):
        try:
            model_compiler.main()
        except SystemExit as exit:
            return exit.code
    return 0


def deploy(proto, folder, name, *options):
    """Writes NAME.onnx and the bundle NAME in the folder, and gives the bundle's path."""
    (folder / f"{name}.onnx").write_bytes(proto.SerializeToString())
    assert run_compiler(f"-model={folder / name}.onnx", f"-emit-bundle={folder / name}", *options) == 0
    return folder / name


def manifest_of(bundle):
    return json.loads((bundle / "manifest.json").read_text())


def build_program(source, *bundles, flags=(), compiler=("cc", "gcc", "clang")):
    """Links the source file with the bundles' objects and the math library, and gives the program's path."""
    program = bundles[0].parent / "program"
    objects = [file for bundle in bundles for file in bundle.glob("*.o")]
    folders = [f"-I{bundle}" for bundle in bundles]
    words = [optional_tool(*compiler), *STRICT, *flags, *folders, source, "-x", "none", *objects, "-lm", "-o", program]
    subprocess.run(words, check=True)
    return program


def output_of(text, *bundles, **options):
    """What a program with this text writes. It runs in the folder that holds the bundles."""
    folder = bundles[0].parent
    headers = "".join(f'#include "{file.name}"\n' for bundle in bundles for file in bundle.glob("*.h"))
    (folder / "program.c").write_text(INCLUDES + headers + HELPERS + text)
    program = build_program(folder / "program.c", *bundles, **options)
    return subprocess.run([program], cwd=folder, stdout=subprocess.PIPE, check=True, timeout=300).stdout
