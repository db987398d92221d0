"""`ktsim.ptx`: calling a kernel on numpy arrays and scalars."""

from pathlib import Path

import numpy as np
import pytest

from ktsim import InputError, ptx

TRANSPOSE = Path(__file__).resolve().parents[2] / "examples/ptx/transpose.ptx"


def kernel(parameters, body, module=""):
    """`%x` is the thread's word of the first parameter."""
    return ptx.parse_kernel(f""".version 8.0
        {module}
        .entry k(.param .u64 x{parameters}) {{
        .reg .b64 %x, %d; .reg .b32 %t, %r, %s; .reg .b16 %h;
        ld.param.u64 %x, [x]; mov.u32 %t, %tid.x; mad.wide.u32 %x, %t, 4, %x;
        {body} }}""")


SCALE = kernel(
    ", .param .f32 a", "ld.f32 %r, [%x]; ld.param.f32 %s, [a]; mul.f32 %r, %r, %s; st.f32 [%x], %r;"
)


def test_both_forms_of_a_call_change_the_arrays_in_place():
    transpose = ptx.load_kernel(TRANSPOSE)
    x = np.arange(2048, dtype=np.float32).reshape(2, 32, 32)
    y, z = np.zeros_like(x), np.zeros_like(x)
    assert transpose((2,), (32, 8), (x, y, 33)).shared_bank_conflicts == 0
    transpose[2, (32, 8)](y, z, np.int64(32))
    assert np.array_equal(y, x.transpose(0, 2, 1))
    assert np.array_equal(z, x)
    assert ptx.list_entries(TRANSPOSE) == [transpose.signature]
    assert [each.type for each in transpose.signature.parameters] == [".u64", ".u64", ".u32"]


@pytest.mark.parametrize("factor", [2, 2.0, np.float32(2), np.float64(2), np.int8(2)])
@pytest.mark.parametrize(
    "view", [lambda x: x, lambda x: x.T, lambda x: x[::-1], lambda x: x.astype(">f4")]
)
def test_any_layout_and_any_kind_of_number_give_the_same(view, factor):
    x = view(np.arange(6, dtype=np.float32).reshape(2, 3))
    wanted = x.copy()
    wanted[0] *= 2
    SCALE[1, x.shape[1]](x, factor)
    assert np.array_equal(x, wanted)


def test_views_that_overlap_are_one_memory():
    shift = kernel(
        ", .param .u64 y",
        "ld.param.u64 %d, [y]; st.u32 [%d], 7; ld.u32 %r, [%x+8]; st.u32 [%x], %r;",
    )
    x = np.zeros(4, np.int32)
    shift[1, 1](x, x[2:])
    assert x.tolist() == [7, 0, 7, 0]
    with pytest.raises(InputError, match="overlap"):
        shift[1, 1](x, x[::2])


def test_a_tuple_is_a_structure():
    read = kernel(
        ", .param .align 8 .b8 s[24]",
        """ld.param.u64 %d, [s+8]; ld.u32 %r, [%d];
        ld.param.u8 %s, [s]; add.u32 %r, %r, %s; ld.param.u16 %s, [s+16]; add.u32 %r, %r, %s; st.u32 [%x], %r;""",
    )
    x = np.zeros(1, np.int32)
    read[1, 1](x, (np.uint8(1), np.array([20], np.int32), np.uint16(300)))
    assert x[0] == 321
    with pytest.raises(InputError, match="needs a type"):
        read[1, 1](x, (1, x, 2))


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((), "k takes 2 arguments, and is given 0"),
        ((1.5, 1), "parameter 0 of k is a .u64, and cannot take the float 1.5"),
        ((None, np.zeros(1)), "parameter 1 of k is a .f32, and cannot take an array"),
        ((None, 1e39), "out of range"),
        ((None, b"abc"), "3 bytes"),
    ],
)
def test_arguments_that_do_not_fit_are_refused_with_the_signature(args, cause):
    with pytest.raises(InputError, match=cause) as error:
        SCALE(1, 1, args)
    assert str(SCALE.signature) in str(error.value)


def test_a_wrong_kernel_raises_and_changes_nothing():
    x = np.ones(4, np.float32)
    with pytest.raises(ptx.KernelError, match="byte 16 of allocation 0") as error:
        SCALE[1, 5](x, 2)
    assert error.value.result.outcome == "fault"
    x.flags.writeable = False
    with pytest.raises(InputError, match="read-only"):
        SCALE[1, 4](x, 2)
    SCALE[1, 4](x, 1)
    assert (x == 1).all()


def test_symbols_go_in_and_come_back_and_printf_is_printed(capsys):
    count = kernel(
        "",
        "red.global.add.u32 [n], 1; call vprintf, (hi, 0);",
        ".global .u32 n; .global .b8 hi[] = {104, 105, 0};",
    )
    n = np.array([5], np.uint32)
    count[1, 2](None, symbols={"n": n})
    assert (n[0], capsys.readouterr().out) == (7, "hihi")
    with pytest.warns(ptx.KernelWarning, match="unset-variable"):
        count[1, 2](None)


def test_a_saved_launch_with_a_texture_replays(tmp_path):
    fetch = kernel(
        ", .param .u64 t",
        """ld.param.u64 %d, [t]; cvt.rn.f32.u32 %r, %t;
        tex.2d.v4.f32.f32 {%r, _, _, _}, [%d, {%r, 1.5}]; st.f32 [%x], %r;""",
    )
    texels, x = np.arange(8, dtype=np.float32).reshape(2, 4), np.zeros(4, np.float32)
    launch = fetch.launch(1, 4, (x, ptx.Texture(texels)))
    launch.save(tmp_path)
    result = ptx.run(fetch, ptx.load_launch(tmp_path))
    assert result.memory[0].view(np.float32).tolist() == [4, 5, 6, 7]
    fetch[1, 4](x, ptx.Texture(texels, normalised=True))
    assert x.tolist() == [4, 7, 7, 7]
    with pytest.raises(InputError, match="force=True"):
        launch.save(tmp_path)
