"""Triton's interpreter, which the layers' tests use, accepts much that its compiler does not."""

import os
import subprocess
import sys

from tests.engines.conftest import needs_interpreter

COMPILE = """
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from antnet.engines.torch.gpu_pooling import _pool, _unpool

for kernel in (_pool, _unpool):
    types = dict(zip(kernel.arg_names, ["*bf16", "*bf16", "*u8", *["constexpr"] * 10]))
    sizes = dict(zip(kernel.arg_names[3:], [256, 63, 63, 96, 31, 31, 3, 3, 2, 2]))
    aligned = {(pointer,): [["tt.divisibility", 16]] for pointer in range(3)}
    source = ASTSource(kernel, types, sizes, aligned)
    print("st.global.v4" in triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"])
"""


@needs_interpreter
def test_the_kernels_compile_for_an_h100_with_wide_stores(tmp_path):
    settings = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", COMPILE], env=settings, capture_output=True, text=True
    )
    assert done.stdout.split() == ["True", "True"], done.stderr
