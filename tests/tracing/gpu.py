"""What a traced test program imports in place of CUDA and NVTX."""
import contextlib
import ctypes
import os

cuda = ctypes.CDLL(os.environ["FAKE_CUDA"])
PUSH, POP, START, END = 9, 11, 5, 7
DOMAIN_PUSH, DOMAIN_POP, DOMAIN_CREATE = 16 + 4, 16 + 5, 16 + 12
UP, DOWN, MIB = 1, 2, 1 << 20
slots = (ctypes.c_void_p * 32)()
host, wait = cuda.fake_host, cuda.fake_wait


def launch(name, ns, count=1, blocks=1, graph=False):
    """Times wander by 0.02% from call to call."""
    ns *= 1 + os.urandom(1)[0] / 255 / 5000
    cuda.fake_launch(os.fsencode(name), round(ns), count, blocks, graph)


def allocate(address, size, virtual=False):
    """Both are in MiB. A negative size gives the memory back."""
    cuda.fake_allocate(ctypes.c_uint64(address * MIB), ctypes.c_int64(int(size * MIB)), virtual)


def stream(number):
    count("stream").value = number


def flag(name):
    return ctypes.c_bool.in_dll(cuda, f"fake_{name}")


def count(name):
    return ctypes.c_size_t.in_dll(cuda, f"fake_{name}")


def nvtx(slot, *arguments):
    if not slots[PUSH]:
        table = (ctypes.c_void_p * 32)(*(ctypes.addressof(slots) + 8 * i for i in range(32)))

        @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.POINTER(ctypes.c_void_p),
                          ctypes.POINTER(ctypes.c_uint))
        def slots_of(module, found, size):
            found[0], size[0] = ctypes.addressof(table) + 8 * 16 * (module == 5), 16
            return module in (1, 5)

        callbacks = (ctypes.c_void_p * 2)(16, ctypes.cast(slots_of, ctypes.c_void_p))
        ctypes.CDLL(os.environ["NVTX_INJECTION64_PATH"]).InitializeInjectionNvtx2(
            ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_uint)(lambda _: ctypes.addressof(callbacks)))
    kinds = [ctypes.c_void_p] * (1 + len(arguments))
    return ctypes.CFUNCTYPE(*kinds)(slots[slot])(*arguments)


@contextlib.contextmanager
def nvtx_range(name):
    nvtx(PUSH, name.encode())
    yield
    nvtx(POP)
