"""PyTorch, CuPy and JAX, where they are installed; on a GPU, where they have one."""

import numpy as np
import pytest

import tilefit

ONES = np.tri(6, dtype=np.float32)
MINIMA = ONES @ ONES.T


def module_with_gpu(name, has_gpu):
    module = pytest.importorskip(name)
    if not has_gpu(module):
        pytest.skip(f"{name} has no GPU")
    return module


def converters(kind):
    """To an array of that kind, and back."""
    if kind == "jax":
        return pytest.importorskip("jax.numpy").asarray, np.asarray
    if kind == "cupy":
        cupy = module_with_gpu("cupy", lambda cupy: cupy.cuda.is_available())
        return cupy.asarray, cupy.asnumpy
    torch = module_with_gpu("torch", lambda torch: kind == "cpu" or torch.cuda.is_available())
    return lambda a: torch.tensor(a, device=kind), lambda a: a.cpu().numpy()


@pytest.mark.parametrize("kind", ["cpu", "cuda", "cupy", "jax"])
def test_each_function_gives_an_array_of_its_operands_kind(kind):
    there, back = converters(kind)
    a, l, v = there(MINIMA), there(ONES), there(ONES[:, 0])
    counts = there(np.array([2, 4]))
    for found, wanted in (
        (tilefit.matmul(l, l.T, v), MINIMA + 1),
        (tilefit.cholesky(a), ONES),
        (tilefit.cholesky(a.T, lower=False), ONES.T),
        (tilefit.cho_solve(l, a), np.eye(6)),
        (tilefit.solve(a, v), np.eye(6)[0]),
        (tilefit.solve_triangular(l, a), ONES.T),
        (tilefit.cho_inverse(l), np.linalg.inv(MINIMA)),
        (tilefit.cho_logdet(2 * l), 12 * np.log(2)),
        (tilefit.grouped_matmul(l, there(np.stack([ONES.T, 2 * ONES.T])), counts), MINIMA * np.c_[[1, 1, 2, 2, 2, 2]]),
        (tilefit.cholesky(there(np.stack([MINIMA] * 2)), sizes=counts)[1, :4], ONES[:4]),
        (tilefit.cho_update(l, v), np.linalg.cholesky(MINIMA + 1)),
    ):
        assert type(found) is type(a) and found.device == a.device and found.dtype == a.dtype
        np.testing.assert_allclose(back(found), wanted, atol=1e-5)
    assert (back(a) == MINIMA).all() and (back(l) == ONES).all() and (back(v) == 1).all()
    with pytest.raises(tilefit.LinAlgError, match="at pivot 1"):
        tilefit.cholesky(-a)
    with pytest.raises(TypeError, match="of one kind"):
        tilefit.matmul(a, MINIMA)


def test_torch_keeps_its_promises_to_autograd():
    torch = pytest.importorskip("torch")
    with pytest.raises(TypeError, match="`tilefit run"):
        tilefit.cholesky(torch.eye(3, requires_grad=True))
    saved = torch.tensor(MINIMA)
    loss = (torch.ones(6, 6, requires_grad=True) * saved).sum()
    tilefit.cholesky(saved, overwrite=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_torch_has_bf16_and_lazy_conjugates():
    torch = pytest.importorskip("torch")
    l = torch.tensor(ONES, dtype=torch.bfloat16)
    assert torch.equal(tilefit.matmul(l, l.T), torch.tensor(MINIMA, dtype=torch.bfloat16))
    z = torch.tensor(ONES * (1 + 2j))
    out = torch.empty_like(z).conj()
    assert torch.equal(tilefit.matmul(z.conj(), z, out=out), z.conj() @ z)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_torch_multiplies_fp8_with_scales(device):
    torch = module_with_gpu("torch", lambda torch: device == "cpu" or torch.cuda.is_available())
    torch.manual_seed(0)
    x, w = (torch.randn(rows, 256, device=device).to(torch.float8_e4m3fn) for rows in (48, 80))
    tokens, features = torch.rand(48, 1, device=device), torch.rand(80, device=device)
    bias = torch.randn(80, device=device, dtype=torch.bfloat16)
    wanted = torch.nn.functional.silu(tokens * features * (x.float() @ w.float().T) + bias)
    found = tilefit.matmul(x, w.T, bias, "silu", scale_a=tokens, scale_b=features)
    torch.testing.assert_close(found, wanted.bfloat16(), rtol=0.01, atol=0.01)


def test_a_repeated_call_on_tensors_sees_all_that_sets_them_apart():
    torch = pytest.importorskip("torch")
    z, out = torch.tensor(ONES * (1 + 2j)), torch.empty(6, 6, dtype=torch.complex64)
    shifted = torch.cat([z[0, :1], z.flatten()])[1:].view(6, 6)
    for a in (z, z, z.conj(), z.T, z._neg_view(), shifted, 2 * z):
        assert torch.equal(tilefit.matmul(a, z, out=out), a @ z)
    wanted = out @ z
    assert torch.equal(tilefit.matmul(out, z, out=out), wanted)
    with pytest.raises(TypeError, match="`tilefit run"):
        tilefit.matmul(z.clone().requires_grad_(), z, out=out)
    with pytest.raises(TypeError, match="of one kind"):
        tilefit.matmul(z, z.numpy(), out=out)


def test_jax_arrays_never_change():
    jax = pytest.importorskip("jax")
    a = jax.numpy.asarray(MINIMA)
    assert (tilefit.cholesky(a, overwrite=True) == ONES).all() and (a + 0 == MINIMA).all()
    with pytest.raises(TypeError, match="writable"):
        tilefit.matmul(a, a, out=a)
    with pytest.raises(TypeError, match="cannot be traced"):
        jax.jit(tilefit.cholesky)(a)


def test_torch_on_a_side_stream_and_in_a_graph():
    torch = module_with_gpu("torch", lambda torch: torch.cuda.is_available())
    ones = torch.ones(700, 700, device="cuda", dtype=torch.float64).tril()
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        assert torch.allclose(tilefit.cholesky(tilefit.matmul(ones, ones.T), check=False), ones)
    with torch.cuda.graph(graph):
        factor = tilefit.cholesky(tilefit.matmul(ones, ones.T), check=False)
    ones *= 2
    graph.replay()
    assert torch.allclose(factor, ones)


def test_a_graph_replays_grouped_products_with_other_sizes():
    torch = module_with_gpu("torch", lambda torch: torch.cuda.is_available())
    tokens = torch.ones(600, 64, device="cuda", dtype=torch.bfloat16)
    factors = torch.arange(1, 4, device="cuda", dtype=torch.bfloat16)
    weights = factors[:, None, None] * torch.ones(3, 64, 128, device="cuda", dtype=torch.bfloat16)
    sizes, graph = torch.tensor([200, 200, 200], device="cuda", dtype=torch.int32), torch.cuda.CUDAGraph()
    tilefit.grouped_matmul(tokens, weights, sizes, check=False)
    with torch.cuda.graph(graph):
        result = tilefit.grouped_matmul(tokens, weights, sizes, check=False)
    sizes.copy_(torch.tensor([7, 0, 593]))
    graph.replay()
    assert torch.equal(result, 64 * factors.repeat_interleave(sizes)[:, None].expand(600, 128))


def test_torch_factors_on_several_streams_at_once():
    torch = module_with_gpu("torch", lambda torch: torch.cuda.is_available())
    ones = torch.ones(700, 700, device="cuda", dtype=torch.float64).tril()
    matrices = [ones @ ones.T * i**2 for i in range(1, 41)]
    streams = [torch.cuda.Stream() for _ in range(4)]
    torch.cuda.synchronize()
    for i, matrix in enumerate(matrices):
        with torch.cuda.stream(streams[i % 4]):
            tilefit.cholesky(matrix, overwrite=True, check=False)
    torch.cuda.synchronize()
    assert all(torch.allclose(matrix, ones * i) for i, matrix in enumerate(matrices, 1))


def test_cupy_on_a_side_stream_and_in_a_graph():
    cupy = module_with_gpu("cupy", lambda cupy: cupy.cuda.is_available())
    with cupy.cuda.Stream(non_blocking=True) as side:
        ones, factor = cupy.tri(700), cupy.empty((700, 700))

        def work():
            tilefit.cholesky(tilefit.matmul(ones, ones.T, out=factor), overwrite=True, check=False)

        work()
        assert cupy.allclose(factor, ones)
        side.begin_capture()
        work()
        graph = side.end_capture()
        ones *= 2
        graph.launch(side)
        assert cupy.allclose(factor, ones)


def test_an_unknown_kind_of_array_is_refused():
    with pytest.raises(TypeError, match="NumPy, PyTorch, CuPy and JAX, not memoryview"):
        tilefit.cholesky(memoryview(MINIMA))
