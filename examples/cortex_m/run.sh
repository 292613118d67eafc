#!/usr/bin/env bash
# Compiles the MNIST classifier for a Cortex-M4, and runs it under QEMU on 100 digits that it was not trained on.
# Usage: run.sh FOLDER [float|int8]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mnist=$here/../mnist
mkdir -p "$1" && cd "$1"

quantization=()
[[ ${2:-float} == int8 ]] && quantization=(--quantize static --dataset "$mnist/calibration.npz")
model-compiler --input "$mnist/mnist.onnx" --shape images=1x1x28x28 --output bundle \
    --target thumbv7em-none-eabihf --cpu cortex-m4 "${quantization[@]}"

arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -Os -nostartfiles -Wl,-z,noexecstack -T "$here/board.ld" -I bundle \
    "$here/main.c" "$here/board.c" bundle/mnist.o -lm -o mnist.elf
arm-none-eabi-size mnist.elf

python - "$mnist/test_set.npz" >digits.bin <<'PYTHON'
import sys, numpy
digits = numpy.load(sys.argv[1])
for label, image in zip(digits["labels"][::10], digits["images"][::10]):
    sys.stdout.buffer.write(bytes([label]) + image.astype("<f4").tobytes())
PYTHON
qemu-system-arm -M mps2-an386 -display none -nic none -monitor none -serial none -semihosting -kernel mnist.elf 2>&1
